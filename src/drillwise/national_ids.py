"""National ids, which are hidden wherever they turn up: in cells, names of files and errors."""

import re

HIDDEN = "•••"

_DAY = r"(?:0[1-9]|1[0-2])(?:0[1-9]|[12]\d|3[01])"
_NATIONAL_ID = re.compile(
    r"(?<!\d)(?!(?<=\d\.)0)(?P<china>(?:\d[ -]?){17}[\dXx])(?!\d)"
    rf"|(?<![\d.])(?:1[1-5]|2[1-3]|3[1-7]|4[1-6]|5[0-4]|6[1-5])\d{{6}}{_DAY}\d{{3}}(?!\d)"  # older
    rf"|(?<![\d.])\d\.\d{{5}}(?:19|20)\d\d{_DAY}\d*[Ee]\+?17"  # as a spreadsheet spoils it
    r"|(?<![\dA-Za-z])(?P<taiwan>[A-Za-z][1289]\d{8})(?!\d)"
    r"|(?<!\d)(?<!\d[ -])\d{3}(?P<gap>[ -])\d\d(?P=gap)\d{4}(?![ -]?\d)"  # United States
    r"|(?i:ssn|social security\D{0,8})\W{0,3}\d{9}(?!\d)"
    r"|(?<=[ :\u4e00-\u9fff])1[3-9]\d{9}(?!\d)"  # a mobile number among words
)
SUSPECT = (
    r"(^|[^0-9.])[0-9]{15}|[0-9]{17}[0-9Xx]|[0-9]{3}[ -][0-9]{2}[ -]?[0-9]{2}[^-]"
    r"|[^0-9.][0-9]{9}|[0-9]{6}[ -][0-9]{2}|[Ee]\+?17"
)
"""A quick test that any text with a national id in it passes."""
_TAIWAN_LETTERS = "ABCDEFGHJKLMNPQRSTUVXYWZIO"


def hide(text: str) -> str:
    return _NATIONAL_ID.sub(lambda found: HIDDEN if _is_valid(found) else found[0], text)


def _is_valid(found: re.Match[str]) -> bool:
    """Many student numbers look like ids, so a birth date or a check digit decides."""
    if found["china"]:
        return bool(re.match(rf"\d{{6}}(19|20)\d\d{_DAY}", re.sub("[ -]", "", found[0])))
    if not found["taiwan"]:
        return True
    digits = f"{_TAIWAN_LETTERS.index(found[0][0].upper()) + 10}{found[0][1:]}"
    weights = (1, 9, 8, 7, 6, 5, 4, 3, 2, 1, 1)
    return sum(int(digit) * w for digit, w in zip(digits, weights, strict=True)) % 10 == 0
