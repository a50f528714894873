"""One kind of model, tested on every split that the data allows."""

from dataclasses import dataclass

import polars as pl

from drillwise.errors import InputError
from drillwise.evaluation import metrics
from drillwise.evaluation.backtest import Backtest, backtests
from drillwise.evaluation.splits import (
    NoSplit,
    Split,
    SplitName,
    new_trainees,
    next_test,
    random_split,
)
from drillwise.forecasting.options import Options
from drillwise.records import Records


@dataclass(frozen=True)
class Accuracy:
    tests: dict[SplitName, Backtest]
    skipped: dict[SplitName, str]
    """Why the data does not allow a split; English, translated when shown."""

    @property
    def table(self) -> pl.DataFrame:
        """`split`, and the columns of `metrics.by_subject`. A null subject is the overall row."""
        return pl.concat(
            part.select(pl.lit(name).alias("split"), pl.all())
            for name, test in self.tests.items()
            for part in (test.subjects, metrics.overall(test.rows))
        )

    @property
    def rows(self) -> pl.DataFrame:
        """`split`, and the columns of `Backtest.rows`."""
        return pl.concat(
            test.rows.select(pl.lit(name).alias("split"), pl.all())
            for name, test in self.tests.items()
        )


def measure_accuracy(records: Records, options: Options) -> Accuracy:
    seed = options.seed
    tried = [random_split(records, seed), next_test(records), new_trainees(records, seed)]
    splits = [split for split in tried if isinstance(split, Split)]
    skipped = {split.name: split.reason for split in tried if isinstance(split, NoSplit)}
    if not splits:
        raise InputError(skipped["random"])
    return Accuracy({test.split: test for test in backtests(splits, options)}, skipped)
