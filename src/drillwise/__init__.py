"""Forecast trainees' results, see who is likely to fail, and plan their weekly hours."""

from importlib import import_module
from typing import Any

# Names load on first use, so that the command line pays only for what a command needs.
_HOMES = {
    "check": "jobs.check",
    "grade": "jobs.grade",
    "fill": "jobs.fill",
    "train": "jobs.train",
    "predict": "jobs.predict",
    "plan": "jobs.plan",
    "evaluate": "jobs.evaluate",
    "experiments": "jobs.experiments",
    "run": "jobs.run",
    "demo": "jobs.demo",
    "InputError": "errors",
    "Settings": "settings",
    "CrossDeepFMRegressor": "networks.regressor",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"drillwise has no {name!r}; it has {', '.join(_HOMES)}")
    return getattr(import_module(f"drillwise.{_HOMES[name]}"), name)
