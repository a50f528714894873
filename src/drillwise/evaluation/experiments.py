"""The paper's experiments: models compared, residual links removed, depth and dropout varied."""

from dataclasses import dataclass
from typing import NamedTuple

import polars as pl

from drillwise.errors import InputError
from drillwise.evaluation import metrics
from drillwise.evaluation.backtest import compared, trained
from drillwise.evaluation.splits import NoSplit, Split, random_split
from drillwise.forecasting.options import Kind, Options
from drillwise.language import later
from drillwise.networks import Design
from drillwise.progress import report_progress, watching
from drillwise.records import Records


class Setting(NamedTuple):
    kind: Kind = "cross-deepfm"
    residual: bool = True
    layers: int = Design.layers
    dropout: float = Design.dropout

    def options(self, seed: int) -> Options:
        chosen = {} if self.kind == "default" else self._asdict()
        return Options(seed=seed, **chosen)


_KINDS: tuple[Kind, ...] = ("fm", "nfm", "dcn", "deepfm", "cross-deepfm")
COMPARISON = [*map(Setting, _KINDS), Setting("default")]
ABLATION = [Setting(residual=False), Setting()]
DEPTH = [Setting(layers=layers) for layers in range(2, 11)]
DROPOUT = [Setting(kind, dropout=tenths / 10) for kind in _KINDS[2:] for tenths in (1, 3, 5, 7, 9)]
CLAIMS = [
    ("rmse", Setting("dcn"), 0.036),
    ("mae", Setting("deepfm"), 0.063),
    ("rmse", Setting(residual=False), 0.092),
    ("mae", Setting(residual=False), 0.045),
]
"""By how much the paper found Cross-DeepFM's error to be lower than another setting's."""


@dataclass(frozen=True)
class Experiments:
    """Errors are in subjects' standard deviations. Each summary has the mean over runs, and
    as `_sd` their standard deviation (null for one run)."""

    runs: pl.DataFrame
    """kind, residual, layers, dropout, run, rmse, mae, and for DEPTH train_rmse."""

    @property
    def comparison(self) -> pl.DataFrame:
        return self._summary(COMPARISON, ["kind"], ["rmse", "mae"])

    @property
    def ablation(self) -> pl.DataFrame:
        return self._summary(ABLATION, ["residual"], ["rmse", "mae"])

    @property
    def depth(self) -> pl.DataFrame:
        return self._summary(DEPTH, ["layers"], ["train_rmse", "rmse"])

    @property
    def dropout(self) -> pl.DataFrame:
        return self._summary(DROPOUT, ["kind", "dropout"], ["rmse"])

    @property
    def claims(self) -> pl.DataFrame:
        """measure, kind, residual, paper, lower, lower_sd: the share by which Cross-DeepFM's
        error is lower than that setting's, in the paper and here, run by run."""
        rows = []
        for measure, other, paper in CLAIMS:
            ours, theirs = (self._of([it]).sort("run")[measure] for it in (Setting(), other))
            lower = 1 - ours / theirs
            rows.append((measure, other.kind, other.residual, paper, lower.mean(), lower.std()))
        names = ["measure", "kind", "residual", "paper", "lower", "lower_sd"]
        return pl.DataFrame(rows, names, orient="row")

    def _of(self, settings: list[Setting]) -> pl.DataFrame:
        return pl.DataFrame(settings).join(self.runs, on=Setting._fields, maintain_order="left")

    def _summary(self, settings: list[Setting], by: list[str], of: list[str]) -> pl.DataFrame:
        figures = [x for name in of for x in (pl.mean(name), pl.std(name).alias(f"{name}_sd"))]
        return self._of(settings).group_by(by, maintain_order=True).agg(figures)


def run_experiments(records: Records, n_runs: int, seed: int) -> Experiments:
    """Each run draws its own random split, which all settings share."""
    splits: list[Split] = []
    for run in range(n_runs):
        split = random_split(records, seed + run)
        if isinstance(split, NoSplit):
            raise InputError(split.reason)
        splits.append(split)
    settings = dict.fromkeys([*COMPARISON, *ABLATION, *DEPTH, *DROPOUT])
    trials = [(setting, run) for setting in settings for run in range(n_runs)]
    models = trained([(splits[run], setting.options(seed + run)) for setting, run in trials])
    rows = []
    for done, (setting, run) in enumerate(trials):
        report_progress(later("Running the experiments"), done, len(trials))
        with watching(None):
            model, known = next(models), splits[run].known
        row = metrics.overall(compared(model, known, splits[run].held_out)).select("rmse", "mae")
        if setting in DEPTH:
            fitted = metrics.overall(compared(model, known, known.usable))
            row = row.with_columns(train_rmse=fitted["rmse"])
        rows.append(pl.DataFrame([setting]).with_columns(run=run + 1).hstack(row))
    return Experiments(pl.concat(rows, how="diagonal"))
