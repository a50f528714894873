"""National ids: hidden wherever they turn up, and replaced by a pseudonym where one is the key."""

import base64
import hmac
import os
import re
import secrets
from collections.abc import Iterable
from pathlib import Path

import polars as pl

from drillwise.errors import InputError

HIDDEN = "•••"

_BORN = r"(?:19|20)\d\d[ -]?(?:0[1-9]|1[0-2])[ -]?(?:0[1-9]|[12]\d|3[01])"
_NATIONAL_ID = re.compile(
    rf"(?<!\d)(?<!\d\.)\d{{6}}[ -]?{_BORN}[ -]?\d{{3}}[\dXx](?!\d)"  # mainland China
    rf"|(?<![\d.])\d\.\d{{5}}{_BORN}\d*[Ee]\+?17"  # the same, as a spreadsheet spoils it
    r"|(?<![\dA-Za-z])[A-Za-z][1289]\d{8}(?!\d)"  # Taiwan
    r"|(?<![\d-])\d{3}-\d\d-\d{4}(?![\d-])"  # United States
)
SUSPECT = (
    r"(^|[^0-9.]|[^0-9]\.|^\.)[0-9]{6}[ -]?(19|20)[0-9]|[Ee]\+?17"
    r"|[A-Za-z][1289][0-9]{8}|[0-9]{3}-[0-9]{2}-[0-9]{4}"
)
"""A quick test that any text with a national id in it passes."""
_TAIWAN_LETTERS = "ABCDEFGHJKLMNPQRSTUVXYWZIO"


def hide(text: str) -> str:
    return _NATIONAL_ID.sub(lambda found: HIDDEN if _is_valid(found[0]) else found[0], text)


def _is_valid(found: str) -> bool:
    """Taiwanese ids look like many student numbers, so their check digit decides."""
    if not found[0].isalpha():
        return True
    digits = f"{_TAIWAN_LETTERS.index(found[0].upper()) + 10}{found[1:]}"
    weights = (1, 9, 8, 7, 6, 5, 4, 3, 2, 1, 1)
    return sum(int(digit) * w for digit, w in zip(digits, weights, strict=True)) % 10 == 0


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
