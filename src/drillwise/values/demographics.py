"""Sexes and years as people type them."""

import re

from drillwise.records.vocabulary import folded, meaning
from drillwise.values.dates import readings

OTHER_SEX = {"M": "F", "F": "M"}
STUDY_YEARS = {
    **dict(zip("一二三四五六七八九", range(1, 10), strict=True)),
    **{"freshman": 1, "sophomore": 2, "junior": 3, "senior": 4},
    **{"first": 1, "second": 2, "third": 3, "fourth": 4},
}
UNIVERSITY_YEARS = range(41, 47)
"""How China's ministry of education codes the years 1 to 6."""


def sex_of(text: str) -> str | None:
    """Also with its code, as in "1-Male"."""
    return meaning("sexes", re.sub(r"^\d\W*(?=\D)", "", text))


def sex_of_one(header: str) -> str | None:
    """The sex whose code is 1, by a key such as 性别(男:1,女:2) or "Sex (0=M)"."""
    tokens = re.findall(r"[0-9]|[男女]|[a-z]+", folded(header))
    sexes = [sex for token in tokens if (sex := meaning("sexes", token))]
    codes = [token for token in tokens if token.isdecimal()]
    if not codes or len(sexes) != len(codes):
        return None
    return sexes[codes.index("1")] if "1" in codes else OTHER_SEX[sexes[0]]


def year_of(text: str) -> float | None:
    if found := re.match(r"((19|20)[0-9]{2})(?![0-9])", text):
        return float(found[1])
    return next((float(date.year) for date in readings(text).values()), None)


def study_year_of(text: str) -> float | None:
    if found := re.search("[0-9]{1,6}", text):
        number = int(found[0])
        return number % 10 if number in UNIVERSITY_YEARS else number
    return next((year for word, year in STUDY_YEARS.items() if word in folded(text)), None)
