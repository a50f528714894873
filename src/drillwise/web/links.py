"""Links that read one unit. Only a digest of each token is kept, so the folder gives none away."""

import datetime
import hashlib
import secrets
from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel, Field, ValidationError

from drillwise.files import atomic_file
from drillwise.web.runs.store import Store


class Link(BaseModel):
    id: str = Field(description="The SHA-256 digest of its token.")
    unit: str
    holder: str = Field(description="Whom it was made for, as a reminder.")
    made_at: datetime.datetime
    port: int | None = Field(description="The one in its address.")


class Links:
    """A file for each, which every request reads, so that all servers see a revocation at once."""

    def __init__(self, store: Store) -> None:
        self.store, self.folder = store, store.folder / "links"

    def all(self) -> list[Link]:
        """Newest first."""
        found = filter(None, map(_read, self.folder.glob("*.json")))
        return sorted(found, key=lambda link: link.made_at, reverse=True)

    def make(self, unit: str, holder: str, port: int | None) -> tuple[Link, str]:
        """The link and its token, which cannot be had again."""
        token, now = secrets.token_urlsafe(32), datetime.datetime.now().astimezone()
        link = Link(id=_digest(token), unit=unit, holder=holder, made_at=now, port=port)
        with self.store.lock("edit"), atomic_file(self.folder / f"{link.id}.json") as draft:
            draft.write_text(link.model_dump_json(), encoding="utf-8")
        return link, token

    def revoke(self, link_id: str) -> bool:
        """False if there is no such link."""
        paths = [path for path in self.folder.glob("*.json") if path.stem == link_id]
        for path in paths:
            path.unlink(missing_ok=True)
        return bool(paths)

    def unit_of(self, token: str | None) -> str | None:
        link = _read(self.folder / f"{_digest(token)}.json") if token else None
        return link.unit if link else None


def _digest(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()


def _read(path: Path) -> Link | None:
    with suppress(OSError, ValidationError):
        return Link.model_validate_json(path.read_bytes())
    return None
