"""Which of many rows' conditions hold for someone in common, without trying every pair."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations, product
from math import inf

from drillwise.standards.standard import Condition

FEW = 6


def sharing(rows: Sequence[Sequence[Condition]]) -> Iterator[tuple[int, int]]:
    """Each such pair of indices once, the lower first."""
    by_name = [{each.attribute: each for each in row} for row in rows]
    names = sorted({name for row in by_name for name in row})
    seen = set()
    # Twice over, as ranges that interlock across the sexes come apart within each.
    for near in _split(by_name, list(range(len(rows))), names * 2):
        for pair in combinations(near, 2):
            if pair not in seen and _share_someone(rows[pair[0]], rows[pair[1]]):
                seen.add(pair)
                yield pair


def _split(
    rows: list[dict[str, Condition]], indices: list[int], names: list[str]
) -> Iterator[list[int]]:
    """Sets of rows, such that any two which share someone are together in one."""
    if len(indices) <= FEW or not names:
        yield indices
        return
    name, for_everyone, spans = names[0], [], []
    parts: dict[object, set[int]] = defaultdict(set)
    for index in indices:
        if (condition := rows[index].get(name)) is None:
            for_everyone.append(index)
            continue
        spans += [(*span, index) for span in condition.spans]
        for word in condition.words:
            parts[word].add(index)
    run, reach = -inf, -inf
    for start, stop, index in sorted(spans):
        run, reach = (start if start >= reach else run), max(reach, stop)
        parts[run].add(index)
    for part in dict.fromkeys(map(frozenset, parts.values())) or [frozenset[int]()]:
        yield from _split(rows, sorted([*part, *for_everyone]), names[1:])


def _share_someone(these: Sequence[Condition], those: Sequence[Condition]) -> bool:
    return all(
        one.words & other.words
        or any(a < d and c < b for (a, b), (c, d) in product(one.spans, other.spans))
        for one, other in product(these, those)
        if one.attribute == other.attribute
    )
