"""Text and HTML for many rows at once, where a loop in Python or a template would take seconds."""

from collections.abc import Callable
from typing import Any

import polars as pl
from markupsafe import Markup

_ESCAPES = {"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&#34;", "'": "&#39;"}
_GAP = "\0"


def worded(table: pl.DataFrame, word: Callable[..., str], *columns: str) -> pl.Series:
    """`word` of each row's `columns`, called once for each distinct set of values."""
    keys = table.select(columns)
    distinct = keys.unique()
    texts = pl.Series([word(*values) for values in distinct.iter_rows()], dtype=pl.String)
    known = distinct.with_columns(_text=texts)
    return keys.join(known, columns, "left", nulls_equal=True, maintain_order="left")["_text"]


def stamped(macro: Callable[[dict[str, Any]], str], table: pl.DataFrame) -> pl.Series:
    """The HTML of a template's macro for each row, escaped. A null shows as nothing.

    The macro is drawn once for each combination of the Boolean columns, with gaps for the others.
    So it may test a Boolean, and may only print the rest. Columns named `*_html` are not escaped.
    """
    flags = [name for name, dtype in table.schema.items() if dtype == pl.Boolean]
    gaps = {name: Markup(f"{_GAP}{name}{_GAP}") for name in table.columns}
    numbered = table.with_row_index("_row")
    parts = [pl.DataFrame(schema={"_row": numbered["_row"].dtype, "html": pl.String})]
    for rows in numbered.partition_by(flags) if flags else [numbered]:
        drawn = str(macro(gaps | {flag: rows[flag][0] for flag in flags}))
        pieces = [
            _printed(rows[piece]) if n % 2 else pl.lit(piece)
            for n, piece in enumerate(drawn.split(_GAP))
        ]
        parts.append(rows.select("_row", html=pl.concat_str(pieces, ignore_nulls=True)))
    return pl.concat(parts).sort("_row")["html"]


def _printed(column: pl.Series) -> pl.Expr:
    is_safe = column.dtype.is_numeric() or column.name.endswith("_html")
    return pl.col(column.name) if is_safe else pl.col(column.name).str.replace_many(_ESCAPES)
