"""Independent pieces of work, in this process or on a Dask cluster."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar, copy_context
from threading import Lock, Semaphore
from typing import Any, TypeVar

import threadpoolctl

from drillwise.errors import InputError
from drillwise.progress import watching

Piece = TypeVar("Piece")
Answer = TypeVar("Answer")

_N_THREADS = min(os.cpu_count() or 1, 4)
_spare_cores = Semaphore(_N_THREADS - 1)
"""Shared by nested and side-by-side work: more threads than cores only queue for Python's lock."""
_PATIENCE_SECONDS = 15
_cluster: ContextVar[Executor | None] = ContextVar("cluster", default=None)


class _OneBlasThread:
    """Small matrices gain nothing from BLAS's threads, which spin while they wait.

    The limit is the whole process's, so the first to enter sets it and the last to leave lifts it.
    Setting it searches the loaded libraries, which deadlocks if another thread is importing one.
    """

    def __init__(self) -> None:
        self._lock, self._n_inside, self._limit = Lock(), 0, ExitStack()

    def __enter__(self) -> None:
        with self._lock:
            if not self._n_inside:
                self._limit.enter_context(threadpoolctl.threadpool_limits(1, "blas"))
            self._n_inside += 1

    def __exit__(self, *_error: object) -> None:
        with self._lock:
            self._n_inside -= 1
            if not self._n_inside:
                self._limit.close()


one_blas_thread = _OneBlasThread()


def spread(work: Callable[[Piece], Answer], pieces: Iterable[Piece]) -> Iterator[Answer]:
    """`map`, on the cluster if there is one, and else on a few threads.

    Pieces may leave this machine, so they hold numbers and codes, never names or ids.
    """
    cluster = _cluster.get()
    return cluster.map(work, list(pieces)) if cluster else on_threads(work, pieces)


def on_threads(work: Callable[[Piece], Answer], pieces: Iterable[Piece]) -> Iterator[Answer]:
    """On the caller's core and any that are spare. Only one piece is made ahead of the threads,
    which bounds memory."""
    running: deque[Future[Answer]] = deque()
    with one_blas_thread, ExitStack() as cores, ThreadPoolExecutor(_N_THREADS) as threads:
        for piece in pieces:
            if running and not _take_a_core(cores):
                yield running.popleft().result()
            running.append(threads.submit(copy_context().run, work, piece))
        yield from (future.result() for future in running)


@contextmanager
def in_background() -> Iterator[Callable[..., Future[Any]]]:
    """Yields a function that queues work for the other cores. That work reports no progress."""

    def on_a_core(work: Callable[..., Any], *arguments: Any) -> Any:
        with watching(None), ExitStack() as cores:
            _take_a_core(cores)
            return work(*arguments)

    def start(work: Callable[..., Any], *arguments: Any) -> Future[Any]:
        return threads.submit(copy_context().run, on_a_core, work, *arguments)

    with one_blas_thread, ThreadPoolExecutor(max(_N_THREADS - 1, 1)) as threads:
        try:
            yield start
        finally:
            threads.shutdown(cancel_futures=True)  # or an error would wait for the whole queue


def _take_a_core(until_closed: ExitStack) -> bool:
    if is_taken := _spare_cores.acquire(blocking=False):
        until_closed.callback(_spare_cores.release)
    return is_taken


@contextmanager
def using_cluster(address: str | None) -> Iterator[None]:
    """Within this block, `spread` runs on the Dask scheduler at `address`, if one is given."""
    if address is None:
        yield
        return
    from importlib.metadata import PackageNotFoundError, version

    try:
        from distributed import Client

        client = Client(address, timeout=_PATIENCE_SECONDS, set_as_default=False)
    except ImportError as error:
        raise InputError('A cluster needs the extra: pip install ".[cluster]"') from error
    except (OSError, ValueError, TypeError) as error:
        raise InputError(
            "The cluster at {address} cannot be reached: {cause}", address=address, cause=error
        ) from error
    with client:
        # A worker that cannot load its work would be sent it again for ever.
        try:
            client.wait_for_workers(1, timeout=_PATIENCE_SECONDS)
            versions = set(client.run(version, "drillwise").values())
        except (TimeoutError, PackageNotFoundError):
            versions = set()
        if versions != {version("drillwise")}:
            raise InputError(
                "The cluster at {address} needs workers, each with this version of drillwise.",
                address=address,
            )
        token = _cluster.set(client.get_executor(pure=False))
        try:
            yield
        finally:
            _cluster.reset(token)
