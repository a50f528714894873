"""Starting, watching and stopping runs: one at a time, whichever server on the folder asks."""

import multiprocessing
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal

from filelock import BaseFileLock, Timeout
from pydantic import BaseModel, Field, ValidationError

from drillwise.files import atomic_file
from drillwise.web.runs.store import Store
from drillwise.web.runs.worker import Order, in_each_language, work

TICK = 0.2
"""Seconds between looks at whether to cancel, and between saves of the status."""


class Status(BaseModel):
    """Of the latest run. Its end, whatever it is, leaves earlier results as they were."""

    state: Literal[
        "none", "running", "finished", "cancelled", "interrupted", "questions", "failed"
    ] = "none"
    stage: str | None = Field(default=None, description="What it is doing, in English.")
    done: int = Field(default=0, description="Steps of this stage, out of `total`.")
    total: int = 1
    stages: list[str] = Field(default=[], description="Every stage so far.")
    seconds: float = 0
    error: dict[str, str] = Field(default={}, description="Why it failed, by language.")


class Runner:
    def __init__(self, store: Store, on_finish: Callable[[], object]) -> None:
        self.store, self.on_finish = store, on_finish
        self._saved, self._cancel = store.folder / ".status.json", store.folder / ".cancel"
        self._own: Status | None = None

    def status(self) -> Status:
        if own := self._own:
            return own
        if (saved := self._load()).state != "running":
            return saved
        with suppress(Timeout), self.store.lock("run").acquire(timeout=0):
            if (saved := self._load()).state == "running":  # so its server was killed
                saved = saved.model_copy(update={"state": "interrupted"})
                self._save(saved)
        return saved

    def start(self, order: Order) -> bool:
        """False if a run is going already."""
        lock = self.store.lock("run")
        try:
            lock.acquire(timeout=TICK)  # `status` may hold it for a moment
        except Timeout:
            return False
        try:
            self._cancel.unlink(missing_ok=True)
            self._save(Status(state="running"))
        except OSError:
            lock.release()
            raise
        self._own = Status(state="running")
        threading.Thread(target=self._supervise, args=[order, lock], daemon=True).start()
        return True

    def cancel(self) -> None:
        """Returns once the run has stopped. It asks by a file, which any server can see."""
        if self.status().state == "running":
            self._cancel.touch()
            with suppress(Timeout), self.store.lock("run").acquire(timeout=10):
                pass

    def close(self) -> None:
        if self._own:
            self.cancel()

    def _supervise(self, order: Order, lock: BaseFileLock) -> None:
        """The server publishes, not the child, so a child that outlived it could do no harm."""
        status = Status(state="failed")
        try:
            self.store.tidy()
            working = self.store.begin()
            status = self._follow(order, working)
            if status.state == "finished":
                self.store.publish(working)
                self.on_finish()
        except OSError as error:
            status = Status(state="failed", error=in_each_language(error))
        finally:
            with suppress(OSError):
                self.store.tidy()
            with suppress(OSError):
                self._save(status)
            self._own = None
            lock.release()

    def _follow(self, order: Order, working: Path) -> Status:
        processes = multiprocessing.get_context("spawn")
        incoming, outgoing = processes.Pipe(duplex=False)
        child = processes.Process(
            target=work, args=[order, working, outgoing.send], name="drillwise-run", daemon=True
        )
        with incoming:
            with outgoing:
                child.start()
            try:
                return self._listen(incoming)
            finally:
                child.kill()
                child.join()

    def _listen(self, incoming: Any) -> Status:
        status, start, last_saved = Status(state="running"), time.monotonic(), 0.0
        while status.state == "running":
            self._own = status
            if status.seconds > last_saved + TICK:
                last_saved = status.seconds
                with suppress(PermissionError):  # on Windows, while another server reads it
                    self._save(status)
            try:
                news = incoming.recv() if incoming.poll(TICK) else {}
            except (EOFError, BrokenPipeError):
                news = {"state": "failed"}
            if self._cancel.exists():
                news = {"state": "cancelled"}
            if "stage" in news:
                news["stages"] = list(dict.fromkeys([*status.stages, news["stage"]]))
            status = status.model_copy(update={**news, "seconds": time.monotonic() - start})
        return status

    def _load(self) -> Status:
        try:
            return Status.model_validate_json(self._saved.read_bytes())
        except (OSError, ValidationError):
            return Status()

    def _save(self, status: Status) -> None:
        with atomic_file(self._saved) as draft:
            draft.write_text(status.model_dump_json(), encoding="utf-8")
