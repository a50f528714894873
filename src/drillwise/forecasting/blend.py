"""The default model: Cross-DeepFM corrects the ability model, as far as held-out rows agree."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import polars as pl

from drillwise.forecasting.ability import Ability, Findings
from drillwise.forecasting.comments import comment_shift, fit_comments
from drillwise.forecasting.covariance import H
from drillwise.forecasting.distribution import Floats
from drillwise.forecasting.options import Options, Task
from drillwise.forecasting.rows import Estimate, Rows
from drillwise.language import later
from drillwise.networks import Design, Encoder, Network, Schedule
from drillwise.networks.training import train
from drillwise.progress import report_progress

_N_FOLDS = 5
_DESIGN = Design(layers=2, width=64, embedding=8, dropout=0.1)
_SCHEDULE = Schedule(start_at_zero=True)
_MOST_CATEGORIES = 40


@dataclass(frozen=True)
class Blend:
    ability: Ability
    comments: Floats
    encoder: Encoder
    network: Network

    @classmethod
    def fit(
        cls, options: Options, task: Task, history: Rows
    ) -> tuple[Self, Estimate, Floats, Floats]:
        """The model, and for calibration its estimates, errors and rows."""
        random = np.random.default_rng(options.seed)
        person = history.points.person
        lot = random.permutation(person.max() + 1)[person]
        report_progress(later("Fitting the ability model"))
        ability, found = Ability.fit(task, history, lot % _N_FOLDS, random)
        first = _estimate(found, np.zeros(len(person)))
        comments, shift = fit_comments(history, history.standard - first.mean, lot % _N_FOLDS)
        first = replace(first, other=shift)
        errors = history.standard - first.mean

        table = _fields(history, found, first)
        table = table[
            [
                c.name
                for c in table
                if c.name == "mean"
                or (c.n_unique() > 1 and (c.dtype != pl.String or c.n_unique() <= _MOST_CATEGORIES))
            ]
        ]
        encoder = Encoder.fit(table)
        fields = encoder.encode(table)
        held = (lot % 7 == 6) & (options.epochs is None)
        network = train(
            options.design(_DESIGN),
            options.schedule(_SCHEDULE),
            fields[~held],
            errors[~held],
            (fields[held], errors[held]),
            1 / found["variance"][~held],
        )
        final = replace(first, other=shift + network.predict(fields))
        return (
            cls(ability, comments, encoder, network),
            final,
            history.standard - final.mean,
            history.points.subject,
        )

    def estimate(self, history: Rows, queries: Rows, joint: bool) -> Estimate:
        found = self.ability.findings(history, queries, joint)
        first = _estimate(found, comment_shift(self.comments, queries))
        fields = self.encoder.encode(_fields(queries, found, first))
        return replace(first, other=first.other + self.network.predict(fields))


def _estimate(found: Findings, other: Floats) -> Estimate:
    variance = found["variance"] + found.get("unknown", 0)
    loadings = found.get("loadings", np.empty((len(other), 0), np.float32))
    return Estimate(
        found["typical"], found["own"], found["related"], other, variance, found["rough"], loadings
    )


def _fields(rows: Rows, found: Findings, first: Estimate) -> pl.DataFrame:
    columns = {
        name: values for name, values in found.items() if name not in ("loadings", "unknown")
    }
    for name in ("own", "all"):
        for which in ("best", "worst", "last", "level"):
            columns[f"{name}_{which}"] = columns[f"{name}_{which}"] - first.mean
    columns |= {"mean": first.mean, "shift": first.mean - first.typical}
    return pl.DataFrame(columns).fill_nan(None).hstack(rows.attributes)
