"""What calamine does not tell of a workbook, taken from its XML before calamine reads it.

It gives 0.65 for a cell that shows 65%, a blank for a formula that was never worked out, and
room for every cell up to the last, however far that has strayed.
"""

import io
import re
import zipfile
from xml.etree import ElementTree

from drillwise.language import later
from drillwise.records.problems import Fault

NO_VALUE = Fault(
    later("A formula has no stored value."),
    later("It is treated as blank. Open the file in a spreadsheet and save it again."),
)
STRAY = Fault(later("A cell lies far below its table."), later("It was not read. Delete it."))
STRAY_GAP = 10_000
MOST_STRAY_ROWS = 20

_FORMULA = rb"<f\b[^>]*(?:/>|>[^<]*</f>)"
_CELL = rb'<c (?![^>]*t="(?!n"))(?=[^>]*?\br="(\w+)")'  # of a number, and with its address
_UNWORKED = re.compile(_CELL + rb"[^>]*>" + _FORMULA + rb"(?:<v ?/>|<v></v>)?</c>")
_TEXT_CELL = b'<c r="%s" t="str"><v>%s</v></c>'
_ODS_PERCENT = re.compile(rb'office:value-type="percentage" office:value="([^"]+)"')

Faults = dict[str, list[tuple[Fault, list[str]]]]


def as_shown(archive: zipfile.ZipFile) -> tuple[io.BytesIO | None, Faults]:
    """A copy of the workbook if one is needed, and by sheet the cells to report."""
    changed: dict[str, bytes] = {}
    faults: Faults = {}
    if "content.xml" in archive.namelist():
        text = b'office:value-type="string" office:string-value="%s"'
        xml, n = _ODS_PERCENT.subn(lambda c: text % _percent(c[1]), archive.read("content.xml"))
        changed = {"content.xml": xml} if n else {}
    percentages = _percentages(archive)
    for title, member in _sheets(archive).items():
        stored = archive.read(member)
        xml, strays = _without_strays(stored)
        unworked = _UNWORKED.findall(xml) if b"<f" in xml else []
        found = (NO_VALUE, [cell.decode() for cell in unworked]), (STRAY, strays)
        faults[title] = [(fault, cells) for fault, cells in found if cells]
        if percentages:
            xml = percentages.sub(lambda c: _TEXT_CELL % (c[1], _percent(c[2])), xml)
        if xml != stored:
            changed[member] = xml
    if not changed:
        return None, faults
    with zipfile.ZipFile(copy := io.BytesIO(), "w") as packed:
        for member in dict.fromkeys(archive.namelist()):
            packed.writestr(member, changed.get(member) or archive.read(member))
    return copy, faults


def _percent(number: bytes) -> bytes:
    return b"%.12g%%" % (100 * float(number))


def _elements(archive: zipfile.ZipFile, member: str, path: str) -> list[dict[str, str]]:
    if member not in archive.namelist():
        return []
    found = ElementTree.fromstring(archive.read(member)).iterfind(path)
    return [{key.split("}")[-1]: value for key, value in each.items()} for each in found]


def _sheets(archive: zipfile.ZipFile) -> dict[str, str]:
    links = _elements(archive, "xl/_rels/workbook.xml.rels", "*")
    members = {link["Id"]: "xl/" + link["Target"].removeprefix("/xl/") for link in links}
    sheets = _elements(archive, "xl/workbook.xml", "{*}sheets/*")
    named = {sheet["name"]: members.get(sheet["id"], "") for sheet in sheets}
    return {title: member for title, member in named.items() if member in archive.namelist()}


def _percentages(archive: zipfile.ZipFile) -> re.Pattern[bytes] | None:
    """Finds the cells that show a percentage: their address and their number."""
    codes = _elements(archive, "xl/styles.xml", "{*}numFmts/*")
    own = {c["numFmtId"] for c in codes if "%" in re.sub(r'".*?"|\\.', "", c["formatCode"])}
    styles = _elements(archive, "xl/styles.xml", "{*}cellXfs/*")
    used = b"|".join(
        b"%d" % i for i, s in enumerate(styles) if s.get("numFmtId") in {"9", "10", *own}
    )
    cell = _CELL + rb'[^>]*?\bs="(?:%s)"[^>/]*>(?:%s)?<v>([^<]+)</v></c>' % (used, _FORMULA)
    return re.compile(cell) if used else None


def _without_strays(xml: bytes) -> tuple[bytes, list[str]]:
    """The sheet less a few last rows that lie far below the others, and a cell of each."""
    rows: list[tuple[int, int, str]] = []
    end, ends_of_values = len(xml), [tag for tag in (b"</v>", b"</is>") if tag in xml]
    for _ in range(MOST_STRAY_ROWS + 1):
        value = max((xml.rfind(tag, 0, end) for tag in ends_of_values), default=-1)
        end = xml.rfind(b"<row", 0, value)
        cell = re.match(rb'[^>]*?\br="([A-Z]+(\d+))"', xml[xml.rfind(b"<c ", 0, value) : value])
        if not cell or value < 0:
            break
        if rows and rows[-1][1] - int(cell[2]) > STRAY_GAP:
            kept = xml[: rows[-1][0]] + xml[xml.rfind(b"</sheetData>") :]
            return re.sub(rb"<dimension [^>]*/>", b"", kept, count=1), [row[2] for row in rows]
        rows.append((end, int(cell[2]), cell[1].decode()))
    return xml, []
