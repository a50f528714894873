"""The reports' templates, with the app's own under web/."""

from functools import cache
from pathlib import Path

import jinja2

from drillwise.reports import pages

STATIC = Path(__file__).with_name("static")


@cache
def environment() -> jinja2.Environment:
    own = jinja2.FileSystemLoader(Path(__file__).with_name("templates"))
    shared = jinja2.FileSystemLoader(pages.TEMPLATES)
    loader = jinja2.ChoiceLoader([jinja2.PrefixLoader({"web": own}), shared])
    return pages.environment().overlay(loader=loader)


def compile_templates() -> None:
    for name in environment().list_templates():
        environment().get_template(name)
