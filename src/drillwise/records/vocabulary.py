"""The words that headers and cells use, kept as data in `words/`."""

import re
import tomllib
import unicodedata
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

BRACKETS = r"[(\[【〔][^(\[【〔]*?[)\]】〕]"


@cache
def words(file: str) -> dict[str, Any]:
    path = Path(__file__).with_name("words") / f"{file}.toml"
    return tomllib.loads(path.read_text(encoding="utf-8"))


def plain(text: str) -> str:
    """Text without full-width forms, invisible marks or runs of spaces."""
    text = re.sub("[\u200b-\u200f\u2060\ufeff]", "", unicodedata.normalize("NFKC", text))
    return " ".join(text.split())


@cache
def _to_simplified() -> dict[int, str]:
    return {ord(pair[0]): pair[1] for pair in words("script")["pairs"].split()}


@lru_cache(2**16)
def folded(text: str) -> str:
    """Plain text in lower case and simplified script, which is how the vocabulary is written."""
    return plain(text).casefold().translate(_to_simplified())


@lru_cache(2**16)
def key(text: str) -> str:
    """What is left to compare once case, script, spaces and punctuation are set aside."""
    return re.sub(r"[\s_\-.*:'’,、]+", "", folded(text))


@lru_cache(2**16)
def word_key(word: str) -> str:
    """`key` for grade words, among which A- is not A."""
    return key(word) + "-" * folded(word).endswith("-")


@cache
def meanings(file: str, section: str) -> dict[str, str]:
    """The meaning of each word's key, from a section that lists the words for each meaning."""
    return {
        key(word): meaning
        for meaning, listed in words(file)[section].items()
        for word in listed.split("|")
    }


@cache
def pattern(file: str, name: str) -> re.Pattern[str]:
    """A regular expression to search folded text with."""
    return re.compile(words(file)["patterns"][name])


def spaced(header: str) -> str:
    """Folded text in which `StudentID` and `student_id` are two words."""
    return folded(re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", header))


@lru_cache(2**16)
def role_of(header: str) -> str | None:
    """The role that a header's words suggest: by the whole header, else by a telling part."""
    bare = re.sub(BRACKETS, " ", plain(header))
    known = meanings("headers", "roles")
    if role := known.get(key(header)) or known.get(key(bare)):
        return role
    text = spaced(bare).strip(" *:")
    return next(
        (r for r in words("headers")["patterns"] if pattern("headers", r).search(text)), None
    )


@lru_cache(2**16)
def label_key(label: str) -> str:
    """A milder `key` for the user's own names, in which 1.5 km is not 15 km."""
    return re.sub(r"[\s_]+|(?<=[^\W\d])-(?=[^\W\d])|(?<=\d)-(?=[^\W\d])|\.$", "", folded(label))


@lru_cache(2**16)
def says(name: str, text: str) -> re.Match[str] | None:
    """Search a text for one of the patterns of `cells.toml`."""
    return pattern("cells", name).search(folded(text).replace("_", " "))


def has_chinese(text: str) -> bool:
    return re.search("[\u4e00-\u9fff]", text) is not None


def meaning(section: str, text: str) -> str | None:
    """What a whole cell means, by a section of `cells.toml`."""
    return meanings("cells", section).get(key(text))
