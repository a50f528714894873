"""The workbook's sheets, and each column's header and number format."""

from drillwise.language import later
from drillwise.reports.spreadsheet import COUNT, DAY, FIGURE, SHARE, TEXT

SHEETS = {
    "risk": later("Risk list"),
    "register": later("Register"),
    "plans": later("Plans"),
    "groups": later("Groups"),
    "units": later("Units"),
    "wider_units": later("Wider units"),
    "unit_subjects": later("Units by subject"),
    "declines": later("Fallen back"),
    "unserved": later("Short of hours"),
    "left_out": later("Not included"),
}
HOURS = "#,##0.0#"
SCORE, CHANGE = "score", "change"
"""Formats that depend on the row's subject."""
IN_ENGLISH = frozenset({"gain_is"})
"""Columns of messages, to be translated."""
COLUMNS = {
    "trainee": (later("ID"), TEXT),
    "name": (later("Name"), TEXT),
    "unit": (later("Unit"), TEXT),
    "subject": (later("Subject"), TEXT),
    "date": (later("Date"), DAY),
    "hours": (later("Weekly hours"), HOURS),
    "usual_hours": (later("Usual hours"), HOURS),
    "planned": (later("Hours planned"), HOURS),
    "points_short": (later("Points short"), FIGURE),
    "cheapest": (later("Points come cheapest in"), TEXT),
    "rank": (later("Rank by risk"), COUNT),
    "listed": (later("On the risk list"), COUNT),
    "fell": (later("Fell at the last test"), TEXT),
    "p_pass": (later("Chance of passing"), SHARE),
    "p_pass_after": (later("Chance with the plan"), SHARE),
    "subject_p_pass": (later("Chance in this subject"), SHARE),
    "total": (later("Expected total"), FIGURE),
    "total_after": (later("Expected total with the plan"), FIGURE),
    "gain_is": (later("The gain is"), TEXT),
    "last_graded": (later("Graded in the last test"), COUNT),
    "last_passed": (later("Passed the last test"), COUNT),
    "last_total": (later("Latest total"), FIGURE),
    "last_grade": (later("Latest grade"), TEXT),
    "predicted": (later("Forecast"), SCORE),
    "low": (later("Likely from"), SCORE),
    "high": (later("Likely to"), SCORE),
    "pass_mark": (later("Pass line"), SCORE),
    "similar": (later("Similar trainees"), SCORE),
    "last": (later("Result before"), SCORE),
    "score": (later("Result"), SCORE),
    "distance": (later("Distance"), TEXT),
    "reason": (later("Why"), TEXT),
    "group": (later("Group"), COUNT),
    "trainees": (later("Trainees"), COUNT),
    "weakest": (later("Weakest forecast"), SCORE),
    "strongest": (later("Strongest forecast"), SCORE),
    "judged": (later("Judged by the standard"), COUNT),
    "likely_to_fail": (later("Likely to fail"), COUNT),
    "expected_failures": (later("Expected to fail"), FIGURE),
    "expected_failures_after": (later("Expected to fail with the plan"), FIGURE),
    "round": (later("Test"), TEXT),
    "n_trainees": (later("Trainees"), COUNT),
    "n_tested": (later("Tested"), COUNT),
    "mean": (later("Mean"), SCORE),
    "n_judged": (later("Graded"), COUNT),
    "n_passed": (later("Passed"), COUNT),
    "pass_rate": (later("Pass rate"), SHARE),
    "previous_round": (later("Test before"), TEXT),
    "previous_n_tested": (later("Tested before"), COUNT),
    "change": (later("Change in the mean"), CHANGE),
    "pass_rate_change": (later("Change in the pass rate"), "+0%;-0%;0%"),
    "n_results": (later("Results"), COUNT),
    "n_below": (later("Results below their range"), COUNT),
    "last_test": (later("Last tested"), DAY),
    "wanted": (later("Wanted"), FIGURE),
}
LEFT_OUT = {("register", "last_passed"), ("plans", "predicted"), ("risk", "date")}
"""Columns of the CSV files that would only crowd these sheets."""
RENAMED = {
    **{(name, "low"): later("Failures: likely from") for name in ("units", "wider_units")},
    **{(name, "high"): later("Failures: likely to") for name in ("units", "wider_units")},
    ("register", "subject"): later("Weakest subject"),
    ("risk", "last"): later("Last result"),
    ("plans", "p_pass"): later("Chance in this subject"),
    ("unserved", "p_pass"): later("Chance in this subject"),
}
