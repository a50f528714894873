"""What a column's numbers show, alone and beside others."""

import numpy as np

from drillwise.values.cells import Cells, Floats
from drillwise.values.numbers import read_numbers


def row_numbers(cells: Cells, n_rows: int = 2000) -> Floats:
    is_percent = bool(cells.sample) and cells.sample[0].endswith("%")
    return (read_numbers(cells).values if is_percent else cells.numbers)[cells.codes[:n_rows]]


def is_serial(cells: Cells) -> bool:
    """1, 2, 3 and so on, perhaps starting again for each class."""
    numbers = row_numbers(cells)
    numbers = numbers[~np.isnan(numbers)]
    if len(numbers) < 3 or numbers[0] not in (0, 1) or numbers.max() < numbers[0] + 2:
        return False
    is_next = np.diff(numbers) == 1
    return bool(np.mean(is_next | (numbers[1:] == 1)) > 0.9 and is_next.mean() > 0.6)


def is_ranking(cells: Cells) -> bool:
    """Whether each number is one more than the count of those below it."""
    numbers = np.sort(cells.numbers[cells.codes]) if len(cells) <= 100_000 else np.array([])
    numbers = numbers[~np.isnan(numbers)]
    return len(set(numbers)) >= 7 and np.array_equal(np.searchsorted(numbers, numbers) + 1, numbers)


def is_total_of(cells: Cells, parts: list[Cells]) -> bool:
    """Whether a column is the sum or the mean of some that stand together among `parts`."""
    total = row_numbers(cells, 60)
    known = ~np.isnan(total)
    if len(parts) < 2 or len(set(total[known])) < 4:
        return False
    numbers = np.nan_to_num([row_numbers(part, 60)[known] for part in parts])
    running = np.cumsum([0 * total[known], *numbers[np.ptp(numbers, axis=1) > 0]], axis=0)
    first, last = np.triu_indices(len(running), 2)
    sums = running[last] - running[first]
    both = np.concatenate([sums, sums / (last - first)[:, None]])
    return bool(((abs(both - total[known]) < 0.051).mean(axis=1) > 0.9).any())


def is_weighted_from(cells: Cells, parts: list[Cells]) -> bool:
    """Whether a column is a fixed mix of several others, to within its own rounding."""
    table = np.array([row_numbers(column, 100) for column in (cells, *parts)]).T
    table = table[~np.isnan(table).any(axis=1)]
    total, numbers, is_kept = table[:, 0], table[:, 1:], np.ones(len(table), bool)
    if len(parts) < 2 or len(set(total)) < len(parts) + 3:
        return False
    for _ in range(2):  # the second time without the rows that someone has overtyped
        weights = np.linalg.lstsq(numbers[is_kept], total[is_kept])[0]
        errors = abs(numbers @ weights - total)
        is_kept = errors <= np.quantile(errors, 0.9)
    step = next((10.0**-n for n in range(3) if np.allclose(total, total.round(n))), 0.001)
    shares = weights * numbers.std(axis=0) / total.std()
    is_mix = (shares > 0.05).sum() > 1 and shares.min() > -0.05
    return bool(is_mix and errors[is_kept].max() < min(0.7 * step, 0.1 * total.std()))


def moves_with(cells: Cells, other: Cells) -> bool:
    """Whether two columns may rank their rows alike, as a result and its points do."""
    pairs = np.array([row_numbers(cells), row_numbers(other)])
    pairs = pairs[:, ~np.isnan(pairs).any(0)]
    if pairs.shape[1] < 3 or not np.ptp(pairs, axis=1).all():
        return True
    return bool(abs(np.corrcoef(pairs.argsort().argsort()).flat[1]) > 0.6)


def is_in_proportion(cells: Cells, other: Cells) -> bool:
    """Whether two columns hold the same results, in one unit or in two."""
    first, second = row_numbers(cells), row_numbers(other)
    is_both = (first > 0) & (second > 0)
    ratios = first[is_both] / second[is_both]
    is_varied = len({*first[is_both]}) > 2
    return is_varied and bool(np.mean(abs(ratios / np.median(ratios) - 1) < 0.01) > 0.9)


def n_repeats(*columns: Cells) -> int:
    """How many rows repeat an earlier one in these columns, among the first few thousand."""
    rows = np.array([column.codes[:5000] for column in columns])[:, columns[0].filled[:5000]]
    return rows.shape[1] - len({*zip(*rows.tolist(), strict=True)})
