"""Pseudonyms, which stand in for a national id where it is the only key."""

import base64
import hmac
import os
import re
import secrets
from collections.abc import Iterable
from pathlib import Path

import polars as pl

from drillwise.errors import InputError


def pseudonyms(ids: Iterable[str | None], secret: str | None) -> pl.Series:
    """Keyed hashes. There are so few possible ids that any hash without a secret can be undone."""
    key = (secret or _own_secret()).encode()

    def pseudonym(text: str) -> str:
        digest = hmac.digest(key, re.sub(r"[\s-]", "", text).upper().encode(), "sha256")
        return f"P{base64.b32encode(digest).decode()[:11]}"

    return pl.Series([text and pseudonym(text) for text in ids], dtype=pl.String)


def secret_path() -> Path:
    import platformdirs

    return platformdirs.user_data_path("drillwise", appauthor=False) / "pseudonym.key"


def _own_secret() -> str:
    from filelock import FileLock

    path = secret_path()
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(path.with_suffix(".lock")):
            if not path.exists() or not path.stat().st_size:
                with os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT, 0o600), "wb") as file:
                    file.write(secrets.token_hex(32).encode())
            return path.read_text(encoding="utf-8").strip()
    except OSError as error:
        raise InputError(
            "The secret for pseudonyms cannot be kept in {path}. "
            "Set pseudonym_key in drillwise.toml to 32 random characters.",
            path=path,
        ) from error
