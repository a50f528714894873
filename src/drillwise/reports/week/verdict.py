"""The answer to "did it work?" in a few sentences."""

from collections.abc import Mapping
from typing import Any

from drillwise.language import _
from drillwise.reports.wording import number


def answer(found: Mapping[str, Any], caveat: str | None) -> list[str]:
    """From the first row of a review's programme. The first sentence can stand alone."""
    counts = {name: number(found[name]) for name in ("trainees", "passed", "low", "high")}
    if found["extra"] is None:
        lines = [_("The data cannot tell whether the extra hours brought passes.")]
        if found["passed"] is not None:
            lines.append(_("Of {trainees} trainees with extra hours, {passed} passed.", **counts))
        return [*lines, _(caveat)] if caveat else lines
    extra = round(found["extra"])
    if found["low"] > 0:
        first = _("The extra hours brought about {n} more passes.", n=number(extra))
    elif found["high"] < 0:
        first = _("Those with extra hours did worse than others like them.")
    else:
        first = _("The data cannot tell whether the extra hours brought passes.")
    lines = [
        first,
        _("Of {trainees} trainees with extra hours, {passed} passed.", **counts),
        _(
            "About {expected} would have passed anyway. The difference is {extra}, with a 95% "
            "interval from {low} to {high}.",
            expected=number(found["passed"] - extra),
            extra=number(extra),
            **counts,
        ),
    ]
    if found["low"] <= 0 <= found["high"]:
        lines.append(
            _(
                "More trainees or more hours would narrow it, and so would drawing lots for some "
                "of the places next term."
            )
        )
    return lines
