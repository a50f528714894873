"""How often the headline's 90% range holds the count of failures, on simulated academies in
which everyone shares the luck of the test day.

python benchmarks/headline.py [--academies 100] [--trainees 300]
"""

import argparse
from dataclasses import replace

import numpy as np
import polars as pl

from drillwise.forecasting.model import fit
from drillwise.forecasting.options import Options
from drillwise.jobs.inputs import load
from drillwise.jobs.standard import with_standard
from drillwise.planning import coming_test, look_ahead
from drillwise.simulation import simulate

N_SUBJECTS = 3


def trial(n_trainees, n_known, luck, seed):
    """Whether the range held the count, and the share of units for which theirs did."""
    random = np.random.default_rng([seed, n_known])
    records = simulate(n_trainees, N_SUBJECTS, n_known + 1, True, seed, comments="none").records
    shared = random.normal(0, luck, (n_known + 1, 1))
    shared = (shared + random.normal(0, luck / 2, (n_known + 1, N_SUBJECTS))).ravel()
    marks = records.subjects.select(
        "subject", "pass_mark", pl.row_index(), sign=pl.when(better="lower").then(-1).otherwise(1)
    )
    results = records.results.join(marks, on="subject", maintain_order="left")
    moved = pl.lit(pl.Series(shared)).gather(pl.col("_round_order") * N_SUBJECTS + pl.col("index"))
    score = pl.col("score") + pl.col("sign") * moved * pl.std("score").over("subject")
    results = results.with_columns(score.clip(0))
    is_next = pl.col("_round_order") == n_known
    known = replace(records, results=results.filter(~is_next).select(records.results.columns))

    inputs, standard = with_standard(load(known), None)
    test = coming_test(known, standard, inputs.settings)
    forecasts = fit(known, Options(conditions=False)).forecast(known, test.queries)
    outlook = look_ahead(known, test, forecasts)
    fails = (pl.col("sign") * (pl.col("score") - pl.col("pass_mark")) < 0).any()
    failed = results.filter(is_next).group_by("trainee").agg(failed=fails)
    by_unit = failed.join(records.trainees, on="trainee").group_by("unit").agg(pl.sum("failed"))
    held = pl.col("failed").is_between("low", "high").mean()
    whole = outlook.summary.with_columns(failed=by_unit["failed"].sum())
    return whole.select(held).item(), by_unit.join(outlook.units, on="unit").select(held).item()


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--academies", type=int, default=100)
    parser.add_argument("--trainees", type=int, default=300)
    parser.add_argument("--known", type=int, nargs="+", default=[1, 2, 3, 5], metavar="TESTS")
    args = parser.parse_args()
    print("The luck of a day has a standard deviation of 0.05 to 0.25, by academy.")
    print("| Tests known | The headline's range covers | Units' ranges cover |\n|---|---|---|")
    lucks = np.linspace(0.05, 0.25, args.academies)
    for n_known in args.known:
        held = [trial(args.trainees, n_known, luck, seed) for seed, luck in enumerate(lucks)]
        whole, units = np.mean(held, axis=0)
        print(f"| {n_known} | {whole:.0%} | {units:.0%} |", flush=True)


if __name__ == "__main__":
    main()
