"""One folder of spreadsheets, with its settings, runs and results.

The files are the only record. What is kept in memory is checked against them at each use.
"""

import secrets
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO, Self

from drillwise.errors import InputError
from drillwise.jobs.demo import INPUT
from drillwise.language import Language
from drillwise.settings import SETTINGS_FILE, Settings, read_settings
from drillwise.settings.editing import Changes, changing
from drillwise.settings.reading import ReadingSettings
from drillwise.sheets import input_files
from drillwise.web.folder.fingerprint import fingerprint
from drillwise.web.folder.inspection import Inspection, read, with_planning
from drillwise.web.folder.settings_faults import SettingsFaults, find_faults
from drillwise.web.folder.uploads import Upload, add_files
from drillwise.web.folder.versions import Versions
from drillwise.web.links import Link, Links
from drillwise.web.memo import Memo
from drillwise.web.runs.directory import nesting
from drillwise.web.runs.results import Results, load_results
from drillwise.web.runs.runner import Runner
from drillwise.web.runs.store import Store
from drillwise.web.runs.worker import Order

RESULTS = "drillwise-results"


class Workspace:
    def __init__(self, folder: Path, store: Store, n_simulated: int = 0) -> None:
        self.folder, self.store, self.n_simulated = folder, store, n_simulated
        self.runner = Runner(store, on_finish=self.results)
        self.links, self.versions = Links(store), Versions(folder)
        self.last_upload: tuple[str, list[Upload]] = "", []
        """An id for it, and what became of each file."""
        self.last_filled: tuple[str, str, bytes] = "", "", b""
        """An id for the latest copy of a template, its name and its content."""
        self._settings: Memo[Settings] = Memo()
        self._reading: Memo[Inspection] = Memo()
        self._inspection: Memo[Inspection] = Memo()
        self._results: Memo[Results | None] = Memo()
        self._input_language: Language | None = None

    @classmethod
    def open(cls, folder: Path) -> Self:
        """A user's own folder, which is made if it is new."""
        if folder.is_file():
            raise InputError("{path} is a file. Give the folder that holds it.", path=folder)
        folder.mkdir(parents=True, exist_ok=True)
        workspace = cls(folder.resolve(), Store(folder.resolve() / RESULTS))
        workspace.store.refuse_if_foreign()
        workspace.versions.store.refuse_if_foreign()
        workspace.files()  # refuses a folder of output
        return workspace

    def demo(self, n_trainees: int) -> "Workspace":
        """Its files lie in a marked folder, so they are never read with the user's."""
        store = Store(self.folder / f"{RESULTS}-demo")
        return Workspace(store.folder / INPUT, store, n_trainees)

    def files(self) -> dict[str, Path]:
        return input_files([self.folder]) if self.folder.exists() else {}

    def settings(self) -> Settings:
        path = self.folder / SETTINGS_FILE
        content = path.read_bytes() if path.exists() else None
        return self._settings.get(content, lambda: read_settings(self.folder))

    def settings_faults(self) -> SettingsFaults | None:
        try:
            self.settings()
        except InputError as error:
            return find_faults(self.folder, error)
        return None

    def language(self) -> Language | None:
        """The one chosen, else that of the input, if any has been read."""
        with suppress(OSError):
            if chosen := (self.settings_faults() or self.settings()).language:
                return chosen
        results = self.results()
        return self._input_language or (results.briefing.language if results else None)

    def add_files(self, files: Iterable[tuple[str, BinaryIO]]) -> list[Upload]:
        with self.store.lock("edit"):
            settings = Settings() if self.settings_faults() else self.settings()
            uploads = add_files(self.folder, settings, self.inspection().records, files)
        self.last_upload = secrets.token_hex(8), uploads
        return uploads

    def inspection(self, settings: Settings | None = None) -> Inspection:
        """The files are read again only if they, or the settings for reading them, changed."""
        try:
            chosen = settings or self.settings()
        except InputError as error:
            return Inspection(error=error)
        made_from = fingerprint(self.folder, chosen)
        if not made_from.files:
            return Inspection()
        how = chosen.model_dump(include={*ReadingSettings.model_fields, "standard"})
        reading = self._reading.get((made_from.files, how), lambda: read(self.folder, chosen))
        if reading.checked:
            self._input_language = reading.checked.records.language
        return self._inspection.get(made_from, lambda: with_planning(reading, chosen))

    def edit(self, changes_to: Callable[[Settings], Changes], keep_runnable: bool = False) -> None:
        """With `keep_runnable`, a change that would stop the next run is refused."""
        with self.store.lock("edit"):
            old = self.settings()
            with changing(self.folder, changes_to(old)) as new:
                error = self.inspection(new).error if keep_runnable else None
                # What is wrong already must not stop the user from mending it step by step.
                if error and not self.inspection(old).error:
                    raise error

    def units(self) -> list[str]:
        """Those of the latest results, else of the files."""
        if results := self.results():
            return [*results.directory.units]
        checked = self.inspection().checked
        return [*nesting(checked.records.trainees)] if checked else []

    def make_link(self, unit: str, holder: str, port: int | None) -> tuple[Link, str]:
        if unit not in self.units():
            raise InputError("There is no unit called “{name}”.", name=unit)
        return self.links.make(unit, holder, port)

    def start_run(self, language: Language) -> bool:
        return self.runner.start(Order(self.folder, self.n_simulated, language))

    def results(self) -> Results | None:
        latest = self.store.runs()[-1:]
        key = [(run, run.stat().st_ino) for run in latest]
        return self._results.get(key, lambda: load_results(latest[0]) if latest else None)

    def changes_since(self, results: Results) -> tuple[list[str], bool]:
        """The files that are new, changed or gone, and whether the settings differ."""
        then = results.made_from
        try:
            now = fingerprint(self.folder, self.settings())
        except (InputError, OSError):
            return [], True
        changed = {name for name, _ in now.files.items() ^ then.files.items()}
        return sorted(changed), now.settings != then.settings
