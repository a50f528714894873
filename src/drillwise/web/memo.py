"""The latest answer to a slow question."""

import threading
from collections.abc import Callable
from typing import Generic, TypeVar

Value = TypeVar("Value")


class Memo(Generic[Value]):
    """Requests that arrive together wait for one computation, and share it."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._kept: tuple[object, Value] | None = None

    def get(self, key: object, compute: Callable[[], Value]) -> Value:
        with self._lock:
            if self._kept is None or self._kept[0] != key:
                self._kept = key, compute()
            return self._kept[1]
