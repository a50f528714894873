"""How good and how quick the plans are.

python benchmarks/planning.py gain week review null speed timetable
python benchmarks/planning.py risk --data FOLDER
"""

import argparse
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

import drillwise
from drillwise.forecasting.model import fit
from drillwise.jobs.inputs import load
from drillwise.planning import coming_test, look_ahead, make_plan
from drillwise.planning.learning.review import review_training
from drillwise.settings import Settings
from drillwise.simulation import simulate
from drillwise.simulation.remedial import remedial_term
from drillwise.standards import pass_mark_standard

RULES = ([3, 3], [3, 2, 1], [2, 2, 2], [2, 1.5, 1.5, 1], [1.5] * 4, [2, 1.5, 1, 1, 0.5], [1] * 6)
"""Ways to train your weakest subjects: hours for the weakest, the next weakest, and so on."""
WEEK = {"sessions": {"mon": 90, "tue": 60, "wed": 60, "thu": 90, "fri": 60}, "groups": 4}
REVIEWED = [
    (400, 2, "weakest"),
    (400, 4, "weakest"),
    (400, 3, "all"),
    (120, 3, "weakest"),
    (2000, 3, "failed"),
]


def clock():
    """Seconds on the wall and of processor time, which other programs disturb less."""
    return np.array([time.perf_counter(), time.process_time()])


def grid(table, values, records):
    """(n_trainees, n_subjects), in the order of the simulator's truth."""
    wide = table.pivot("subject", index="trainee", values=values, aggregate_function="mean")
    wide = records.trainees.select("trainee").join(wide, "trainee", "left", maintain_order="left")
    return wide[records.subjects["subject"].to_list()].to_numpy()


def weakest_first(records):
    """The hours under each rule, judging by the last results or by all, against the pass marks."""
    sign = pl.when(better="lower").then(-1).otherwise(1)
    lead = sign * (pl.col("score") - pl.col("pass_mark")) / pl.col("score").std().over("subject")
    results = records.usable.join(records.subjects, "subject").with_columns(lead=lead)
    for known in (results.filter(pl.col("_round_order") == pl.max("_round_order")), results):
        order = grid(known, "lead", records).argsort(axis=1)
        for rule in RULES:
            hours = np.zeros(order.shape)
            np.put_along_axis(hours, order[:, : len(rule)], np.array(rule), axis=1)
            yield hours


def without_rules(planned):
    """The hours if no subject had a weekly most, and nobody had to run."""
    records = planned.inputs.records
    anything = {"subjects": records.subjects["subject"].to_list(), "kind": "skill"}
    settings = Settings(plan={"activities": {"anything": anything}})
    return grid(make_plan(records, planned.test, planned.outlook, settings).rows, "hours", records)


def gain(args):
    print("Simulated pass rates, and shares of the all-knowing gain over an even split")
    for training in ("random", "weakest"):
        for seed in range(args.seeds):
            academy = simulate(args.trainees, complete=True, training=training, seed=seed)
            records, truth = academy.records, academy.truth
            planned = drillwise.plan(records)
            plan, unruled = planned.plan, truth.pass_rate(without_rules(planned))
            even, best = truth.pass_rate(), truth.pass_rate(truth.best_hours())
            ours = truth.pass_rate(grid(plan.rows, "hours", records))
            rule = max(map(truth.pass_rate, weakest_first(records)))
            print(
                f"log {training:7} seed {seed}: even {even:.1%}, all-knowing {best:.1%}, "
                f"plan {ours:.1%} (promised {plan.trainees['p_pass_after'].mean():.1%}); "
                f"share: plan {(ours - even) / (best - even):.1%}, "
                f"without a coach's rules {(unruled - even) / (best - even):.1%}, "
                f"best rule {(rule - even) / (best - even):.1%}"
            )


def null(args):
    print("Simulated, hours to the weakest and no true effect: 95% intervals that leave out zero")
    for name, shape in {"complete": {"complete": True}, "a third": {"results_each": 20}}.items():
        model, flags = None, []
        for seed in range(10):
            academy = simulate(
                args.trainees, seed=seed, training="weakest", trainability=0, **shape
            )
            planned = drillwise.plan(academy.records, model=model, hours=0)
            model, effects = planned.model, planned.plan.effects
            flags += list((effects["low"] > 0) | (effects["high"] < 0))
        print(f"{name}: {sum(flags)} of {len(flags)}")


def week(args):
    print("Simulated, 8 subjects, 5 sessions and 4 groups: shares of the all-knowing free gain")
    for training in ("random", "weakest"):
        for seed in range(args.seeds):
            academy = simulate(args.trainees, 8, complete=True, training=training, seed=seed)
            records, truth = academy.records, academy.truth
            free = drillwise.plan(records)
            grouped = drillwise.plan(records, model=free.model, settings=Settings(week=WEEK)).plan
            even, best = truth.pass_rate(), truth.pass_rate(truth.best_hours())
            shares = [
                (truth.pass_rate(grid(plan.rows, "hours", records)) - even) / (best - even)
                for plan in (grouped, free.plan)
            ]
            print(
                "log {:7} seed {}: week {:.1%}, free hours {:.1%}".format(training, seed, *shares)
            )


def review(args):
    print(f"Of {args.academies} simulated academies, with hours for the weakest fifth:")
    for n_trainees, n_rounds, how in REVIEWED:
        for effect in (0, 1):
            found = [reviewed(n_trainees, n_rounds, how, effect, n) for n in range(args.academies)]
            true, extra, low, high = np.array(found, float).T
            print(
                f"{n_trainees} trainees, {n_rounds} tests, hours in {how}, effect {effect}: "
                f"covered {((low <= true) & (true <= high)).sum()}, above zero {(low > 0).sum()}, "
                f"untold {np.isnan(extra).sum()}; true {true.mean():.1f}, "
                f"estimated {np.nanmean(extra):.1f}, width {np.nanmean(high - low):.1f}",
                flush=True,
            )


def reviewed(n_trainees, n_rounds, how, effect, seed):
    """The true extra passes, and the review's estimate and interval."""
    records, true = remedial_term(n_trainees, n_rounds, how, effect, seed)
    found = review_training(records, pass_mark_standard(records.subjects))
    return true, *found.programme["extra", "low", "high"].row(0)


def timetable(args):
    print("Seconds (processor) for a plan of 15 simulated subjects, 5 sessions and 4 groups")
    model = fit(simulate(600, complete=True).records)
    for n_trainees in (args.trainees // 4, args.trainees // 2, args.trainees, 2 * args.trainees):
        records = simulate(n_trainees, complete=True, training="weakest").records
        test = coming_test(records, pass_mark_standard(records.subjects), Settings())
        outlook = look_ahead(records, test, model.forecast(records, test.queries))
        start = clock()
        make_plan(records, test, outlook, Settings(week=WEEK))
        seconds, n_units = clock() - start, records.trainees["unit"].n_unique()
        line = "{} trainees in {} units: {:.1f} ({:.1f}), or {:.2f} ({:.2f}) a unit"
        print(line.format(n_trainees, n_units, *seconds, *seconds / n_units), flush=True)


def speed(args):
    print(
        f"Seconds (processor) for {args.trainees} simulated trainees x 15 subjects, the best of 3"
    )
    records = simulate(args.trainees, complete=True, training="weakest").records
    standard = pass_mark_standard(records.subjects)
    test = coming_test(records, standard, Settings())
    forecasts = fit(simulate(600, complete=True).records).forecast(records, test.queries)
    no_log = replace(records, training=records.training.clear())
    pool = {"200 m swim": {"capacity": args.trainees / 18}}
    scarce = {name: {"capacity": args.trainees * 0.45} for name in records.subjects["subject"]}
    for name, given, subjects in [
        ("assumed effects", no_log, {}),
        ("effects from a log", records, {}),
        ("a log, and a full pool", records, pool),
        ("a log, and a capacity in every subject", records, scarce),
    ]:
        settings, times = Settings(plan={"subjects": subjects}), []
        for _ in range(3):
            start = clock()
            outlook = look_ahead(given, coming_test(given, standard, settings), forecasts)
            middle = clock()
            plan = make_plan(given, test, outlook, settings)
            times.append((middle - start, clock() - middle))
        line = "{}: chances and risk list {:.2f} ({:.2f}), plan {:.2f} ({:.2f})"
        print(line.format(name, *np.min(times, axis=0).ravel()), flush=True)
    start = clock()
    for trainee in plan.trainees["trainee"][:200]:
        plan.what_if.outcome(trainee)
    print(f"one what-if: {(clock() - start)[0] / 200 * 1000:.1f} ms")


def risk(args):
    """On the `next` split, with each pass mark at the worst fifth of the earlier results."""
    folder = args.data / "decathlon"
    results = pl.read_csv(folder / "results.csv")
    is_held = pl.read_csv(folder / "splits.csv")["next"] == 1
    known, held = results.filter(~is_held), results.filter(is_held)
    score, is_lower = pl.col("score"), pl.col("better") == "lower"
    spreads = known.group_by("subject").agg(low=score.quantile(0.2), high=score.quantile(0.8))
    subjects = pl.read_csv(folder / "subjects.csv")
    marks = subjects.join(spreads, "subject").select(
        *subjects.columns, pass_mark=pl.when(is_lower).then("high").otherwise("low")
    )
    roster = pl.read_csv(folder / "trainees.csv")
    records = load({"results": known, "trainees": roster, "subjects": marks}).records
    everyone = Settings(roster={"keep": records.trainees["trainee"].to_list()})
    test = coming_test(records, pass_mark_standard(records.subjects), everyone)
    # Each athlete's next test has its own day.
    days = held.group_by("trainee").agg(pl.col("date").max().str.to_datetime())
    rows = test.rows.update(days, on="trainee")
    test = replace(test, rows=rows)
    outlook = look_ahead(records, test, fit(records).forecast(records, test.queries))

    sd = known.group_by("subject").agg(sd=score.std())

    def lead_of(value):
        return (
            pl.when(is_lower).then(-1).otherwise(1) * (value - pl.col("pass_mark")) / pl.col("sd")
        )

    def with_lead(table):
        return table.join(marks, "subject").join(sd, "subject").with_columns(lead=lead_of(score))

    def leads(table):
        return (
            with_lead(table)
            .group_by("trainee")
            .agg(worst=pl.min("lead"), mean=pl.mean("lead"), n_failed=(pl.col("lead") < 0).sum())
        )

    last = leads(known.filter(pl.col("date") == pl.col("date").max().over("trainee")))
    actual = leads(held).select("trainee", failures="n_failed", failed=pl.col("n_failed") > 0)
    people = actual.join(last, "trainee").join(outlook.trainees, "trainee")
    tenth = people.height // 10
    print(f"decathlon: {people['failed'].sum()} of {people.height} fail. In the first {tenth}:")
    orders = {"risk list": "rank", "worst last result": "worst", "worst last mean": "mean"}
    for name, order in orders.items():
        top = people.sort(order, "trainee").head(tenth)
        print(f"{name}: {top['failed'].sum()} fail, in {top['failures'].sum()} events")
    events = with_lead(held).join(outlook.rows, ["trainee", "subject"], suffix="_forecast")
    events = events.with_columns(last_lead=lead_of(pl.col("last")))
    print(f"Of {events.height} single events, the failures in the first {events.height // 10}:")
    for name, order in {"chance": "p_pass", "worst last result": "last_lead"}.items():
        top = events.sort(order, "trainee", nulls_last=True).head(events.height // 10)
        print(f"{name}: {(top['lead'] < 0).sum()}")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (gain, week, review, null, speed, timetable, risk)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="+", choices=parts)
    parser.add_argument("--data", type=Path, help="for risk: the folder that holds decathlon/")
    parser.add_argument("--trainees", type=int, default=3600)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--academies", type=int, default=100)
    args = parser.parse_args()
    for name in args.parts:
        parts[name](args)
