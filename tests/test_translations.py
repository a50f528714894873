import re
import tomllib
from pathlib import Path

from babel.messages.extract import extract_from_dir

import drillwise
from drillwise.errors import InputError
from drillwise.language import catalogue, speaking

SOURCE = Path(drillwise.__file__).parent


def test_every_message_is_translated():
    methods = [("**.py", "python"), ("**.html", "jinja2"), ("**.svg", "jinja2")]
    keywords = dict.fromkeys(["_", "later", "InputError"])
    found = extract_from_dir(SOURCE, methods, keywords=keywords, directory_filter=lambda _: True)
    assert {(file, text) for file, _, text, *_ in found if text not in catalogue()} == set()


def test_translations_name_the_same_values():
    def names(text):
        return set(re.findall(r"{(\w+)", text))

    for english, (simplified, traditional) in catalogue().items():
        assert names(english) == names(simplified) == names(traditional), english


def test_no_message_has_two_translations():
    for file in (SOURCE / "translations").glob("*.toml"):
        own = tomllib.loads(file.read_text(encoding="utf-8"))
        assert {text for text in own if own[text] != catalogue()[text]} == set(), file.name


def test_an_error_is_translated_when_shown():
    error = InputError("{out} is a file. Choose a folder for the output.", out="{a}")
    assert str(error).startswith("{a} is a file")
    with speaking("zh-Hant"):
        assert str(error).startswith("{a} 是檔案")
