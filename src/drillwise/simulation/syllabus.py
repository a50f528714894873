"""The simulated academy's subjects, with realistic units and bounds."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from drillwise.language import _, later

ENDURANCE, SPEED, STRENGTH, SKILL = TYPES = (
    later("endurance"),
    later("speed"),
    later("strength"),
    later("skill"),
)
_COLUMNS = ("name", "type", "unit", "mean", "sd", "decimals", "pass_mark", "maximum")
_SUBJECTS = (
    (later("3000 m run"), ENDURANCE, "s", 770, 45, 0, 870, None),
    (later("Pull-ups"), STRENGTH, "reps", 13, 4, 0, 5, None),
    (later("Rifle shooting"), SKILL, "points", 39, 4.4, 0, 30, 50),
    (later("100 m sprint"), SPEED, "s", 14, 0.7, 1, 15.6, None),
    (later("Sit-ups"), STRENGTH, "reps", 58, 9, 0, 40, None),
    (later("400 m obstacle course"), ENDURANCE, "s", 128, 13, 0, 160, None),
    (later("Map reading"), SKILL, "points", 79, 9, 0, 60, 100),
    (later("Standing long jump"), SPEED, "cm", 234, 16, 0, 200, None),
    (later("Push-ups"), STRENGTH, "reps", 52, 10, 0, 30, None),
    (later("200 m swim"), ENDURANCE, "s", 290, 38, 0, 390, None),
    (later("First aid"), SKILL, "points", 81, 9, 0, 60, 100),
    (later("Shuttle run"), SPEED, "s", 19.4, 0.7, 1, 21, None),
    (later("Grenade throw"), STRENGTH, "m", 40, 4.6, 1, 30, None),
    (later("Foot drill"), SKILL, "points", 79, 8, 0, 60, 100),
    (later("Rope climb"), STRENGTH, "s", 14, 2.4, 1, 20, None),
)


@dataclass(frozen=True)
class Syllabus:
    """Past the fifteenth, subjects repeat under numbered names."""

    table: pl.DataFrame

    @classmethod
    def of(cls, n_subjects: int) -> "Syllabus":
        rows = [_SUBJECTS[index % len(_SUBJECTS)] for index in range(n_subjects)]
        return cls(pl.DataFrame(rows, _COLUMNS, orient="row").cast({"maximum": pl.Float64}))

    @property
    def types(self) -> NDArray[np.integer]:
        return np.array([TYPES.index(name) for name in self.table["type"]])

    @property
    def higher_is_better(self) -> NDArray[np.bool_]:
        return (self.table["unit"] != "s").to_numpy()

    def scores(self, levels: NDArray[np.floating]) -> NDArray[np.floating]:
        """(..., n_subjects) levels, in standard deviations and higher being better, to results."""
        mean, sd = self.table["mean"].to_numpy(), self.table["sd"].to_numpy()
        # Times have a slow tail.
        raw = np.where(
            self.higher_is_better, mean + sd * levels, mean * np.exp(-levels * sd / mean)
        )
        ticks = 10.0 ** self.table["decimals"].to_numpy()
        ceiling = self.table["maximum"].fill_null(np.inf).to_numpy()
        return np.clip(np.round(raw * ticks) / ticks, 0, ceiling)

    def pass_levels(self) -> NDArray[np.floating]:
        """(n_subjects,) the least level whose result meets the pass mark."""
        levels = np.linspace(-4, 0, 2001)
        lead = self.scores(levels[:, None]) - self.table["pass_mark"].to_numpy()
        return levels[np.where(self.higher_is_better, lead >= 0, lead <= 0).argmax(axis=0)]

    def tidy(self) -> pl.DataFrame:
        """The `subjects` table, in the current language."""
        laps = (index // len(_SUBJECTS) for index in range(self.table.height))
        names = [
            f"{_(name)} {lap + 1}" if lap else _(name)
            for name, lap in zip(self.table["name"], laps, strict=True)
        ]
        return self.table.select(
            subject=pl.Series(names),
            type=pl.col("type").replace({name: _(name) for name in TYPES}),
            unit="unit",
            better=pl.Series(np.where(self.higher_is_better, "higher", "lower")),
            pass_mark="pass_mark",
            minimum=0.0,
            maximum="maximum",
        )
