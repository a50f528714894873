"""What a user may choose about training."""

from dataclasses import replace
from typing import Literal

from pydantic import Field

from drillwise.networks import Design, Schedule
from drillwise.settings.section import Section

Kind = Literal["default", "fm", "nfm", "dcn", "deepfm", "cross-deepfm"]
Task = Literal["next", "fill"]


class Options(Section):
    """None leaves the choice to the kind of model and the data."""

    kind: Kind = "default"
    task: Task | None = None
    seed: int = Field(default=0, ge=0, lt=2**31)
    epochs: int | None = Field(default=None, ge=1, le=10_000)
    """Exactly this many passes over all rows, in place of early stopping."""
    batch: int | None = Field(default=None, ge=1)
    layers: int | None = Field(default=None, ge=1, le=64)
    width: int | None = Field(default=None, ge=1, le=4096)
    embedding: int | None = Field(default=None, ge=1, le=512)
    dropout: float | None = Field(default=None, ge=0, lt=1)
    residual: bool = True
    """False removes the residual links, as the paper's ablation does."""
    conditions: bool = True
    """Also learn from columns known only on the day, such as the examiner, for queries that give
    them. Planning never does, and saves the time."""

    def design(self, usual: Design) -> Design:
        chosen = self.model_dump(include=set(vars(usual)) - {"kind"}, exclude_none=True)
        return replace(usual, kind=usual.kind if self.kind == "default" else self.kind, **chosen)

    def schedule(self, usual: Schedule) -> Schedule:
        return replace(usual, **self.model_dump(include=set(vars(usual)), exclude_none=True))
