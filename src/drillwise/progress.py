"""Long jobs say how far they are; an interface decides how to show it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

Watcher = Callable[[str, int, int], None]

_watcher: ContextVar[Watcher | None] = ContextVar("watcher", default=None)


def report_progress(stage: str, done: int = 0, total: int = 1) -> None:
    """`stage` is English, marked with `later`."""
    if watcher := _watcher.get():
        watcher(stage, done, total)


@contextmanager
def watching(watcher: Watcher | None) -> Iterator[None]:
    token = _watcher.set(watcher)
    try:
        yield
    finally:
        _watcher.reset(token)
