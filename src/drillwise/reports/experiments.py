"""The paper's two tables and two figures, as CSV, SVG and one page."""

from base64 import b64encode
from pathlib import Path

import numpy as np
import polars as pl

from drillwise.evaluation.experiments import Experiments
from drillwise.language import _, later
from drillwise.reports.csv_files import write_csv
from drillwise.reports.pages import environment

PAGE = "experiments.html"
_NAMES = {
    "fm": "FM",
    "nfm": "NFM",
    "dcn": "DCN",
    "deepfm": "DeepFM",
    "cross-deepfm": "Cross-DeepFM",
    "default": later("drillwise's default model"),
}
_LINES = [("#1f5f78", "none"), ("#a93a22", "7 4"), ("#5a6572", "2 3")]
_LEFT, _RIGHT, _TOP, _BOTTOM = 62, 545, 40, 330
"""The edges of the plot, within a picture of 560 by 380."""


def write_experiments(found: Experiments, folder: Path) -> None:
    for name in ("comparison", "ablation", "depth", "dropout", "claims", "runs"):
        write_csv(getattr(found, name), folder / f"{name}.csv")
    by_depth = {
        _("Held-out results"): found.depth.select("layers", "rmse", "rmse_sd"),
        _("Training results"): found.depth.select("layers", "train_rmse", "train_rmse_sd"),
    }
    by_dropout = {
        _NAMES[kind]: rows.drop("kind")
        for (kind,), rows in found.dropout.reverse().group_by("kind", maintain_order=True)
    }
    charts = {"depth": _chart(by_depth, _("Layers")), "dropout": _chart(by_dropout, _("Dropout"))}
    for name, svg in charts.items():
        (folder / f"{name}.svg").write_bytes(svg)
    page = environment().get_template(PAGE)
    pictures = {name: b64encode(svg).decode() for name, svg in charts.items()}
    text = page.render(found=found, pictures=pictures, name=model_name, claims=claim_lines(found))
    (folder / PAGE).write_text(text, encoding="utf-8")


def model_name(kind: str, residual: bool = True) -> str:
    return _(_NAMES[kind]) if residual else _("Cross-DeepFM without residual links")


def claim_lines(found: Experiments) -> list[tuple[str, str, str]]:
    """What is compared, the paper's figure and this data's. Negative favours Cross-DeepFM."""
    return [
        (
            _("{measure} against {model}", measure=measure.upper(), model=model_name(kind, links)),
            f"{-paper:+.1%}",
            f"{-lower:+z.1%}" + ("" if sd is None else f" ± {sd:.1%}"),
        )
        for measure, kind, links, paper, lower, sd in found.claims.rows()
    ]


def _chart(curves: dict[str, pl.DataFrame], across: str) -> bytes:
    """Each curve has a setting, a mean and a standard deviation."""
    figures = {label: curve.fill_null(0).to_numpy().T for label, curve in curves.items()}
    settings, means, sds = np.hstack(list(figures.values()))
    least, most = (means - sds).min(), (means + sds).max()
    rough = max(most - least, 0.005) / 5
    step = next(s for s in 10 ** np.floor(np.log10(rough)) * np.array([1, 2, 5, 10]) if s >= rough)
    ticks = step * np.arange(least // step, most // step + 2)

    def across_at(values: np.ndarray) -> np.ndarray:
        return np.interp(values, [settings.min(), settings.max()], [_LEFT + 12, _RIGHT - 12]).round(
            1
        )

    def up_at(values: np.ndarray) -> np.ndarray:
        return np.interp(values, ticks[[0, -1]], [_BOTTOM, _TOP]).round(1)

    def points(x: np.ndarray, y: np.ndarray) -> list[str]:
        return [f"{a},{b}" for a, b in zip(across_at(x), up_at(y), strict=True)]

    lines = [
        (label, *style, points(x, mean), points(x, mean - sd) + points(x, mean + sd)[::-1])
        for (label, (x, mean, sd)), style in zip(figures.items(), _LINES, strict=False)
    ]
    svg = (
        environment()
        .get_template("experiments_chart.html")
        .render(
            lines=lines,
            across=across,
            x_ticks=[(across_at(value), f"{value:g}") for value in np.unique(settings)],
            y_ticks=[(up_at(value), f"{value:.4g}") for value in ticks],
            left=_LEFT,
            right=_RIGHT,
            bottom=_BOTTOM,
        )
    )
    return svg.encode()
