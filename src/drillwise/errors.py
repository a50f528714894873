"""The one error that users are meant to see."""

from drillwise.language import _
from drillwise.national_ids import hide


class InputError(ValueError):
    """Input that cannot be used. The message gives the cause, the place and what to do.

    It is translated when shown, since the language may be known only after it is raised.
    """

    def __init__(self, english: str, /, **values: object) -> None:
        super().__init__(english)
        self.english = english
        self.values = values

    def __str__(self) -> str:
        return hide(_(self.english, **self.values))


class EmptyFile(InputError):  # noqa: N818
    """A file with nothing to read, so that nothing is lost by going on without it."""
