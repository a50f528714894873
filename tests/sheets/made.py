"""Spreadsheets made from a few lines of text, with `|` between cells."""

import csv
import datetime
import re
import textwrap

import xlsxwriter


def rows_of(text):
    lines = textwrap.dedent(text).strip("\n").splitlines()
    return [[cell.strip() for cell in line.split("|")] for line in lines]


def save(path, sheets, *, encoding="utf-8", separator=",", line_end="\r\n"):
    """`sheets` is a text, rows, or a mapping of sheet names to either.

    In a workbook, numbers and ISO dates become typed cells, `<` is merged with the cell to its
    left and `^` with the cell above. In a CSV file those cells are blank.
    """
    sheets = sheets if isinstance(sheets, dict) else {"Sheet1": sheets}
    sheets = {name: rows_of(s) if isinstance(s, str) else s for name, s in sheets.items()}
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix == ".xlsx":
        with xlsxwriter.Workbook(path) as book:
            for name, rows in sheets.items():
                _fill(book, book.add_worksheet(name), rows)
    else:
        [rows] = sheets.values()
        with path.open("w", encoding=encoding, newline="") as file:
            writer = csv.writer(file, delimiter=separator, lineterminator=line_end)
            writer.writerows(["" if cell in ("<", "^") else cell for cell in row] for row in rows)
    return path


def _fill(book, sheet, rows):
    day, clock = (book.add_format({"num_format": f}) for f in ("yyyy-mm-dd", "h:mm:ss"))
    for r, row in enumerate(rows):
        for c, cell in enumerate(row):
            if cell in ("", "<", "^"):
                continue
            right = next(i for i in range(c, len(row)) if row[i + 1 : i + 2] != ["<"])
            bottom = next(i for i in range(r, len(rows)) if [*rows, []][i + 1][c : c + 1] != ["^"])
            if (bottom, right) != (r, c):
                sheet.merge_range(r, c, bottom, right, "")
            if isinstance(cell, datetime.timedelta):
                sheet.write_number(r, c, cell / datetime.timedelta(days=1), clock)
            elif re.fullmatch(r"-?(0|[1-9][0-9]{0,11})(\.[0-9]+)?", cell):
                sheet.write_number(r, c, float(cell))
            elif re.fullmatch(r"20[0-9]{2}-(0[1-9]|1[0-2])-[0-2][1-8]", cell):
                sheet.write_datetime(r, c, datetime.date.fromisoformat(cell), day)
            else:
                sheet.write_string(r, c, cell)


def results_of(records):
    """Each result as "trainee subject[@date]=score or status", in a fixed order."""
    scales = dict(records.subjects.select("subject", "_scale").rows())
    found = []
    for row in records.results.iter_rows(named=True):
        score, scale = row["score"], scales[row["subject"]]
        value = row["status"] if score is None else scale[int(score)] if scale else f"{score:.10g}"
        day = f"@{row['date']:%Y-%m-%d}" if row["date"] else ""
        found.append(f"{row['trainee']} {row['subject']}{day}={value}")
    return sorted(found)


def expected(text):
    """From "A1 Run=225, Jump=2; A2 Run=230" to what `results_of` gives."""
    people = (person.strip().split(" ", 1) for person in text.split(";"))
    return sorted(f"{who} {result.strip()}" for who, rest in people for result in rest.split(","))
