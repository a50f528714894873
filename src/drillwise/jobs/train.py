"""Learn a model from a folder's results."""

from pathlib import Path
from typing import Any

from drillwise.errors import InputError
from drillwise.forecasting import model_file
from drillwise.forecasting.model import Model, fit
from drillwise.forecasting.options import Options
from drillwise.jobs.inputs import Source, load
from drillwise.language import speaking
from drillwise.settings import Settings, validated


def train(
    source: Source,
    model: str | Path | None = None,
    *,
    settings: Settings | None = None,
    yes: bool = False,
    **options: Any,
) -> Model:
    """Train a model, and save it as `model` if that is given. For `options`, see `Options`."""
    chosen = validated(Options, options, "train")
    if model is not None and Path(model).exists() and not model_file.is_replaceable(Path(model)):
        raise InputError("{path} exists and is not a model. Choose another name.", path=model)
    inputs = load(source, settings, yes=yes)
    with speaking(inputs.language):
        trained = fit(inputs.records, chosen)
    if model is not None:
        model_file.save(trained, Path(model))
    return trained
