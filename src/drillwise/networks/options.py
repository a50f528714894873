"""What a network is, and how it is trained."""

from dataclasses import dataclass
from typing import Literal, get_args

Kind = Literal["fm", "nfm", "dcn", "deepfm", "cross-deepfm"]


@dataclass(frozen=True)
class Design:
    kind: Kind = "cross-deepfm"
    layers: int = 6
    """Of the deep network, after its projection, and of the cross network."""
    width: int = 128
    embedding: int = 16
    dropout: float = 0.5
    residual: bool = True
    """Cross-DeepFM's residual links. The other kinds have none."""
    with_spread: bool = False
    """Whether a second output unit predicts how far off the first will be."""

    def __post_init__(self) -> None:
        _require(self, self.kind in get_args(Kind), "kind", f"one of {get_args(Kind)}")
        _require(self, 0 <= self.dropout < 1, "dropout", "at least 0 and below 1")
        _require_at_least(self, 1, "layers", "width", "embedding")

    @property
    def has_residual_links(self) -> bool:
        return self.residual and self.kind == "cross-deepfm"


@dataclass(frozen=True)
class Schedule:
    batch: int = 256
    epochs: int | None = None
    """Exactly this many passes, in place of early stopping."""
    learning_rate: float = 6e-3
    weight_decay: float = 0.1
    """Decoupled, as in AdamW, on all but the categories' embeddings."""
    shrinkage: float = 30.0
    """A ridge penalty on each category's embedding, worth this many rows that say "average"."""
    jitter: float = 0.2
    """Noise on a category's embedding in training, divided by the root of its number of rows.

    Without it the deep layers magnify tiny embeddings, which escape the penalty, and memorise ids.
    """
    patience: int = 3
    """Epochs without improvement before stopping; more where they make under 100 steps."""
    max_epochs: int = 100
    averaging: float = 1.0
    """The weights kept are a moving average over about this many epochs; 0 keeps the last."""
    start_at_zero: bool = False
    """For fitting residuals: the untrained network predicts 0, and is kept if none does better."""
    room: tuple[int, int] = (0, 0)
    """Categories and numbers. Tables with no more than these share one compilation. It changes
    nothing that is learnt, but each step takes as long as if the room were full."""
    seed: int = 0

    def __post_init__(self) -> None:
        _require(self, self.learning_rate > 0, "learning_rate", "above 0")
        _require_at_least(self, 1, "batch", "patience", "max_epochs")
        _require_at_least(self, 0, "epochs", "weight_decay", "shrinkage", "jitter", "averaging")


def _require_at_least(options: object, least: int, *names: str) -> None:
    for name in names:
        value = getattr(options, name)
        _require(options, value is None or value >= least, name, f"at least {least}")


def _require(options: object, holds: bool, name: str, rule: str) -> None:
    if not holds:
        raise ValueError(f"{name} must be {rule}, not {getattr(options, name)!r}")
