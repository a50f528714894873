"""What a network is, and how it is trained."""

from dataclasses import dataclass
from typing import Literal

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

    @property
    def has_residual_links(self) -> bool:
        return self.residual and self.kind == "cross-deepfm"


@dataclass(frozen=True)
class Schedule:
    batch: int = 256
    epochs: int | None = None
    """Exactly this many passes, in place of early stopping."""
    learning_rate: float = 2e-3
    weight_decay: float = 0.01
    """Decoupled, as in AdamW, on all but the categories' embeddings."""
    shrinkage: float = 10.0
    """A ridge penalty on each category's embedding, worth this many rows that say "average"."""
    patience: int = 3
    max_epochs: int = 100
    averaging: float = 1.0
    """The weights kept are a moving average over about this many epochs; 0 keeps the last."""
    start_at_zero: bool = False
    """For fitting residuals: the untrained network predicts 0, and is kept if none does better."""
    seed: int = 0
