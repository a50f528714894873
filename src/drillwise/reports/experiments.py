"""The paper's two tables and two figures, as CSV, SVG and one page."""

import io
import warnings
from base64 import b64encode
from pathlib import Path
from typing import Any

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
_LINES = [("#1f5f78", "o", "-"), ("#a93a22", "s", "--"), ("#5a6572", "^", ":")]
_STYLE: Any = {
    # Text stays text, so the reader's own fonts draw Chinese.
    "svg.fonttype": "none",
    "svg.hashsalt": "drillwise",
    "font.size": 10.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
}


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
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    svg = io.BytesIO()
    with rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = Figure(figsize=(5.6, 3.8), layout="constrained")
        axes = figure.subplots()
        for (label, curve), (colour, marker, dashes) in zip(curves.items(), _LINES, strict=False):
            x, mean, sd = curve.fill_null(0).to_numpy().T
            axes.fill_between(x, mean - sd, mean + sd, color=colour, alpha=0.1, linewidth=0)
            axes.plot(x, mean, color=colour, marker=marker, linestyle=dashes, label=label)
        axes.set(xlabel=across, ylabel="RMSE", xticks=x)
        axes.grid(axis="y", color="#dfe2e4")
        figure.legend(loc="outside upper center", ncols=len(curves), frameon=False)
        figure.savefig(svg, format="svg", metadata={"Date": None, "Creator": None})
    return svg.getvalue()
