"""Finding trainees by what someone types. `static/search.js` does the same in the report."""

import polars as pl

WORDS = "_words"


def searchable(people: pl.DataFrame) -> pl.DataFrame:
    """Rows with a trainee, name and unit, made ready for any number of searches."""
    wider = [pl.col("_units").list.join(" ")] if "_units" in people else []
    fields = map(_words, [*map(pl.col, ("trainee", "name", "unit")), *wider])
    return people.with_columns(
        pl.concat_str(*fields, separator="|", ignore_nulls=True).alias(WORDS)
    )


def matching(people: pl.DataFrame, query: str) -> pl.DataFrame:
    """Rows of `searchable` that have the phrase, or else all its words, or else it within the id.

    A number matches only a whole number, so that 2班 does not find 12班.
    """
    if not query.strip():
        return people
    words = pl.select(_words(pl.lit(query))).item().split()
    phrase = " ".join(words)
    tests = [
        _has(phrase),
        pl.all_horizontal(True, *map(_has, words)),
        _folded(pl.col("trainee")).str.contains(_folded(pl.lit(query.strip())), literal=True),
    ]
    for test in tests if words else tests[-1:]:
        found = people.filter(test)
        if found.height:
            break
    return found


def _has(phrase: str) -> pl.Expr:
    before, after = (" " if end.isdecimal() else "" for end in (phrase[:1], phrase[-1:]))
    return pl.col(WORDS).str.contains(before + phrase + after, literal=True)


def _words(text: pl.Expr) -> pl.Expr:
    """Words and numbers with a space on each side, and no punctuation or leading zeros."""
    apart = _folded(text).str.replace_all("0*([0-9]+)", " $1 ")
    return (" " + apart + " ").str.replace_all(r"[^\p{L}\p{N}]+", " ")


def _folded(text: pl.Expr) -> pl.Expr:
    """Case, accents and full-width forms make no difference."""
    return text.str.normalize("NFKD").str.replace_all(r"\p{M}", "").str.to_lowercase()
