import polars as pl
from hypothesis import given
from hypothesis import strategies as st

from drillwise.reports.pages import environment
from drillwise.reports.stamping import stamped, worded

ROW = "{% macro row(it) %}<td title='{{ it.text }}'>{{ it.n if it.shown else '{}' }}{% endmacro %}"
ROWS = st.lists(st.tuples(st.text("a<>&\"'{}$\0张"), st.integers(0, 3), st.booleans()), max_size=6)
SCHEMA = {"text": pl.String, "n": pl.Int64, "shown": pl.Boolean}


@given(ROWS)
def test_both_agree_with_a_plain_loop(rows):
    table = pl.DataFrame(rows, schema=SCHEMA, orient="row")
    macro = environment().from_string(ROW).module.row
    assert stamped(macro, table).to_list() == [macro(row) for row in table.to_dicts()]
    assert worded(table, "{}/{}".format, "n", "text").to_list() == [f"{n}/{t}" for t, n, _ in rows]
