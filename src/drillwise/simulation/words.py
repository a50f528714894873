"""Made-up names and examiners' comments."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from drillwise.language import _, later

_FAMILY = later(
    "Adams Baker Chen Davis Evans Flores Garcia Hughes Ito Jones Khan Lopez Miller Novak Okafor "
    "Patel Quinn Reyes Singh Turner Usman Vargas Walsh Young"
)
_MEN = later(
    "Adam Ben Carlos Daniel Ethan Felix George Hugo Ivan James Kevin Liam Marco Noah Omar Peter "
    "Ravi Samuel Tom Victor"
)
_WOMEN = later("Alice Bella Clara Diana Emma Fiona Grace Hana Irene Julia Laura Maya Nina Olivia")

COMMENTS = (
    (
        later("Knee pain, limping at the finish"),
        later("Sore shoulder, sent to the clinic"),
        later("Looks exhausted and has been missing sessions"),
        later("Old ankle injury is hurting again"),
    ),
    (
        later("Completed as required"),
        later("Steady performance"),
        later("Tested in light rain"),
        later("Kit in good order"),
    ),
    (
        later("Keen, has started extra practice"),
        later("Technique is improving quickly"),
        later("Asked for coaching and trains every evening"),
        later("Finished with plenty in reserve"),
    ),
)
"""Said before a fall, before no change, and before a rise."""


def comments() -> pl.Series:
    return pl.Series([_(comment) for mood in COMMENTS for comment in mood])


def names(female: NDArray[np.bool_], seed: int) -> pl.Series:
    """Names in the current language. As in life, some people share one."""
    rng = np.random.default_rng(seed)

    def drawn(choices: str) -> pl.Series:
        words = _(choices).split()
        return pl.Series(words).gather(rng.integers(len(words), size=len(female)))

    given = drawn(_WOMEN).zip_with(pl.Series(female), drawn(_MEN))
    family = drawn(_FAMILY)
    return given + " " + family if _(_FAMILY).isascii() else family + given
