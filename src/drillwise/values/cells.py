"""Cells as text. A column keeps each distinct text once, so each is parsed once."""

import datetime
import re
import unicodedata
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from drillwise.national_ids import SUSPECT, hide
from drillwise.records.vocabulary import has_chinese

Index = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]
Floats = NDArray[np.float64]

SAMPLE = 120
FEW_TEXTS = 1000
"""Below this many, Python is through them before polars has started."""
_UNSEEN = re.compile("[\x00-\x08\x0e-\x1f\x7f\u200b\u200e\u200f\u202a-\u202e\u2060\ufeff]")
_DAY_ZERO = {1900: datetime.datetime(1899, 12, 31), 1904: datetime.datetime(1904, 1, 1)}
"""Of each of the two date systems of spreadsheets."""
_UNTIDY = r"[^ -~\u4e00-\u9fff]|^[ '=]| $|  |^$"


@dataclass(frozen=True, eq=False)
class Cells:
    """Row `i` holds `texts[codes[i]]`, which is null where the cell is blank."""

    texts: pl.Series
    """With national ids hidden."""
    codes: Index
    secrets: pl.Series
    """The same texts with nothing hidden, from which only ids and pseudonyms may be made."""

    @classmethod
    def of(cls, column: pl.Series) -> "Cells":
        categories = pl.Categories.random()
        coded = column.cast(pl.Categorical(categories))
        texts = categories.to_series().alias("").extend_constant(None, 1).rechunk()
        codes = coded.to_physical().fill_null(len(texts) - 1).to_numpy()
        secrets = _changed(texts, _UNTIDY, _tidied)
        return cls(_changed(secrets, SUSPECT, hide), codes, secrets)

    @classmethod
    def of_values(cls, values: Sequence[object]) -> "Cells":
        try:
            distinct = {value: code for code, value in enumerate(dict.fromkeys(values))}
        except TypeError:  # a workbook's error cells, or lists in a table in memory
            return cls.of_values(
                [v if isinstance(v, Hashable) else str(getattr(v, "value", v)) for v in values]
            )
        codes = np.fromiter(map(distinct.__getitem__, values), np.uint32, len(values))
        secrets = [*map(_shown, distinct)]
        texts = [_hidden(text) if text and len(text) > 8 else text for text in secrets]
        shown = pl.Series(texts, dtype=pl.String)
        return cls(shown, codes, shown if secrets == texts else pl.Series(secrets, dtype=pl.String))

    def __len__(self) -> int:
        return len(self.codes)

    def take(self, rows: Index | Mask | slice) -> "Cells":
        """Some of the rows. Texts that they do not use are dropped, or left as blanks."""
        codes = self.codes[rows]
        counts = np.bincount(codes, minlength=len(self.texts))
        is_used = counts > 0
        if 2 * np.count_nonzero(is_used) > len(is_used):
            unused = np.flatnonzero(~is_used)
            kept = [texts.clone().scatter(unused, None) for texts in self._versions]
        else:
            codes = (np.cumsum(is_used) - 1).astype(np.uint32)[codes]
            counts = counts[is_used]
            kept = [texts.filter(is_used) for texts in self._versions]
        taken = Cells(kept[0], codes, kept[-1])
        vars(taken)["counts"] = counts
        return taken

    @property
    def _versions(self) -> list[pl.Series]:
        return [self.texts, self.secrets] if self.has_secrets else [self.texts]

    @property
    def has_secrets(self) -> bool:
        return self.secrets is not self.texts

    def spread(self, per_text: pl.Series | Sequence[str | None]) -> pl.Series:
        """A value for each row, from a value for each text."""
        if not isinstance(per_text, pl.Series):
            per_text = pl.Series(per_text, dtype=pl.String)
        return per_text[self.codes]

    def rows_with(self, is_wanted: Mask) -> Mask:
        """The rows that hold one of the wanted texts. Mostly it is all, none or nearly so."""
        is_rare = is_wanted if 2 * np.count_nonzero(is_wanted) < len(is_wanted) else ~is_wanted
        rare = np.flatnonzero(is_rare).tolist()
        if len(rare) > 2:
            return is_wanted[self.codes]
        found = np.zeros(len(self), bool)
        for code in rare:
            found |= self.codes == code
        return found if is_rare is is_wanted else ~found

    def with_texts(self, texts: pl.Series) -> "Cells":
        return Cells(texts, self.codes, texts)

    def by_row(self) -> pl.Series:
        return self.spread(self.texts)

    def text(self, row: int) -> str | None:
        return self.texts_of(self.codes[row : row + 1])[0]

    def texts_of(self, codes: Index) -> list[Any]:
        if len(self.texts) > FEW_TEXTS and "_listed" not in vars(self):
            return self.texts[codes].to_list()
        return [self._listed[code] for code in codes.tolist()]

    @cached_property
    def _listed(self) -> list[str | None]:
        return self.texts.to_list()

    def containing(self, pattern: str) -> Mask:
        """For each text, whether a regular expression is found in it."""
        return _containing(self.texts, pattern)

    def mapped(self, parse: Callable[[str], Any]) -> list[Any]:
        return [None if text is None else parse(text) for text in self._listed]

    def where(self, test: Callable[[str], object]) -> Mask:
        """The rows whose text is not a number, and passes the test."""
        passes = np.zeros(len(self.texts), bool)
        passes[[code for code, text in self.words.items() if test(text)]] = True
        return self.rows_with(passes)

    def share(self, test: Callable[[str], object]) -> float:
        """About what share of the filled cells pass the test."""
        return sum(bool(test(text)) for text in self.sample) / max(len(self.sample), 1)

    def mostly(self, pattern: str) -> bool:
        """Whether most filled cells match a regular expression in full."""
        return self.share(re.compile(pattern).fullmatch) > 0.7

    @cached_property
    def has_text(self) -> Mask:
        if len(self.texts) > FEW_TEXTS:
            return self.texts.is_not_null().to_numpy()
        return np.array([text is not None for text in self._listed], bool)

    @cached_property
    def counts(self) -> Index:
        """For each text, how many rows hold it."""
        return np.bincount(self.codes, minlength=len(self.texts))

    @cached_property
    def filled(self) -> Mask:
        return self.rows_with(self.has_text)

    @cached_property
    def numbers(self) -> Floats:
        """For each text, the plain number that it is, or NaN."""
        numbers = self.texts.cast(pl.Float64, strict=False).to_numpy()
        return np.where(abs(numbers) < 1e30, numbers, np.nan)

    @cached_property
    def words(self) -> dict[int, str]:
        """The texts that are not plain numbers, by their codes."""
        codes = np.flatnonzero(self.has_text & np.isnan(self.numbers))
        return dict(zip(codes.tolist(), self.texts_of(codes), strict=True))

    @cached_property
    def sample(self) -> list[str]:
        """Filled cells from all over the column, in order."""
        rows = _some(len(self), 50 * SAMPLE)
        rows = rows[self.has_text[self.codes[rows]]]
        if len(rows) < SAMPLE and len(self) > 50 * SAMPLE:
            rows = np.flatnonzero(self.filled)
        return self.texts_of(self.codes[rows[_some(len(rows), SAMPLE)]])

    @cached_property
    def first_rows(self) -> Index:
        """For each text, the first row that holds it, or -1."""
        rows = np.full(len(self.texts), -1, np.int32)
        rows[self.codes[::-1]] = np.arange(len(self) - 1, -1, -1, dtype=np.int32)
        return rows

    @cached_property
    def n_distinct(self) -> int:
        return int(self.has_text.sum())


def is_number(text: str) -> bool:
    return re.fullmatch(r"[+-]?\d+([.,]\d*)?", text) is not None


@lru_cache(256)
def _some(n_rows: int, n_wanted: int) -> Index:
    if n_rows <= n_wanted:
        return np.arange(n_rows)
    return np.sort(np.random.default_rng(0).integers(n_rows, size=n_wanted))


def _containing(texts: pl.Series, pattern: str) -> Mask:
    if len(texts) > FEW_TEXTS:
        return texts.str.contains(pattern).fill_null(False).to_numpy()
    search = re.compile(pattern).search
    return np.array([text is not None and bool(search(text)) for text in texts.to_list()], bool)


def _changed(texts: pl.Series, pattern: str, change: Callable[[str], str | None]) -> pl.Series:
    """Change the few texts in which a pattern is found. With none, this is the same series."""
    codes = np.flatnonzero(_containing(texts, pattern))
    if not len(codes):
        return texts
    changed = pl.Series([change(text) for text in texts[codes].to_list()], dtype=pl.String)
    return texts.clone().scatter(codes, changed)


def _tidied(text: str) -> str | None:
    """Without padding or invisible marks, and with ordinary digits and letters."""
    text = " ".join(_UNSEEN.sub("", text.encode(errors="replace").decode()).split())
    # The two ways in which exports keep a spreadsheet from changing a text.
    text = re.sub(r"""^="(.*)"$|^'([0-9:.]+)'$|^'(?=[0-9=+@-])""", r"\1\2", text)
    # Full-width punctuation belongs in Chinese prose, so only codes and numbers lose it.
    is_prose = has_chinese(text) and not re.search("[０-９Ａ-Ｚａ-ｚ]", text)
    return unicodedata.normalize("NFC" if is_prose else "NFKC", text).strip() or None


_hidden = lru_cache(2**17)(hide)


@lru_cache(2**17, typed=True)
def _shown(value: object) -> str | None:
    """A typed cell as a spreadsheet would show it, which is how it would be in a CSV file."""
    match value:
        case None:
            return None
        case str():
            return _tidied(value)
        case bool():
            return str(value).lower()
        case float():
            return None if value != value else f"{value:.15g}"
        case datetime.date() if value.year in _DAY_ZERO and value.month == 1:
            moment = datetime.datetime.fromisoformat(str(value))  # a time of 24:00 or more
            return _shown(moment - _DAY_ZERO[value.year])
        case datetime.time():
            return _shown(
                datetime.datetime.combine(datetime.date.min, value) - datetime.datetime.min
            )
        case datetime.timedelta():
            minutes, seconds = divmod(round(value.total_seconds(), 3), 60)
            return f"{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:06.3f}".removesuffix(".000")
    return str(value)
