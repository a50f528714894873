"""How the forecast would have done on the last test."""

from drillwise.evaluation.backtest import Backtest, backtests
from drillwise.evaluation.splits import NoSplit, next_test, random_split
from drillwise.forecasting.options import Options
from drillwise.records import Records


def track_record(records: Records, options: Options | None = None) -> Backtest | None:
    """Train a model without the last round, and test it there (`.split` is "next"). With one
    round, a random fifth stands in ("random"). None where there are too few results."""
    options = options or Options()
    split = next_test(records)
    if isinstance(split, NoSplit):
        split = random_split(records, options.seed)
    if isinstance(split, NoSplit):
        return None
    (test,) = backtests([split], options)
    return test
