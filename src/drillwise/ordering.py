"""The order in which people expect names: numbers by their value, and Chinese by its pinyin."""

import re
from functools import lru_cache

import polars as pl
from anyascii import anyascii

# Characters that are read otherwise as a surname than in most words.
_SURNAMES = {
    **{"曾": "zeng", "单": "shan", "單": "shan", "解": "xie", "仇": "qiu", "区": "ou", "區": "ou"},
    **{"查": "zha", "朴": "piao", "乐": "yue", "樂": "yue", "翟": "zhai", "缪": "miao"},
    **{"繆": "miao", "覃": "qin", "薄": "bo", "卜": "bu", "都": "du", "秘": "bi", "种": "chong"},
    **{"粘": "nian", "召": "shao", "员": "yun", "折": "she", "吕": "lv", "呂": "lv"},
}
_DIGITS = dict(zip("一二三四五六七八九", range(1, 10), strict=True))
_CHINESE_NUMBER = re.compile(
    "([一二三四五六七八九]?)十([一二三四五六七八九]?)|[一二三四五六七八九]"
)
_IDEOGRAPH = re.compile("[\u3400-\u9fff]")


def naturally(texts: pl.Expr) -> pl.Expr:
    """A key that puts "Company 2" before "Company 10", and 二连 before 三连."""
    return texts.map_elements(natural_key, pl.String)


def by_name(names: pl.Expr) -> pl.Expr:
    """A key for people's names, in which 三 is no number and 曾 is read as a surname."""
    return names.map_elements(_name_key, pl.String)


@lru_cache(100_000)
def natural_key(text: str) -> str:
    return _spelt(_CHINESE_NUMBER.sub(_in_digits, text))


def _name_key(name: str) -> str:
    if surname := _SURNAMES.get(name[:1]):
        return f"{surname} {name[0]}{_spelt(name[1:])}"
    return _spelt(name)


def _spelt(text: str) -> str:
    def letter(sign: str) -> str:
        sound = anyascii(sign).lower()
        # Each ideograph follows its sound, so that all the 张 come together, and all the 章.
        return f"{sound} {sign}" if _IDEOGRAPH.match(sign) else sound

    plain = text.lower() if text.isascii() else "".join(map(letter, text))
    return re.sub("[0-9]+", lambda number: number[0].zfill(24), plain)


def _in_digits(number: re.Match[str]) -> str:
    if number[0] in _DIGITS:
        return str(_DIGITS[number[0]])
    return str(10 * _DIGITS.get(number[1], 1) + _DIGITS.get(number[2], 0))
