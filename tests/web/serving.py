"""A small academy with awkward names, and servers for it."""

import html
import os
import re
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager
from html.parser import HTMLParser

import numpy as np
import polars as pl
import pytest
from fastapi.testclient import TestClient

from drillwise.web.app import create_sites
from drillwise.web.guard import Guard
from drillwise.web.workspace import Workspace

TOKEN = "t" * 43
ORIGIN = "http://127.0.0.1:8000"
MARKUP = '<script>alert("x")</script>'
IDS = ["../2024/7", '张"三" & <b>?#%2F', *(f"T{n}" for n in range(2, 60))]
NAMES = [MARKUP, "张三", "José Núñez", *(f"Cadet {n}" for n in range(3, 60))]
UNITS = ['一连/二排 "A"', "Bravo", None]
NATIONAL_ID = "11010519491231002X"
SWIM = 'Swim "<i>" 50.5'
MARKS = {"Push-ups": 36, "Sit-ups": 40, SWIM: 44}
SETTINGS = "# Agreed with the commander\n[plan]\nhours = 4  # a short term\n"


def write_academy(folder):
    random = np.random.default_rng(0)
    levels = random.normal(45, 6, (len(IDS), len(MARKS)))
    tables = {
        "trainees": {
            "trainee": IDS,
            "name": NAMES,
            "unit": UNITS * 20,
            "national_id": [NATIONAL_ID, *[None] * 59],
        },
        "subjects": {"subject": [*MARKS], "better": "higher", "pass_mark": [*MARKS.values()]},
        "results": [
            {"trainee": who, "subject": subject, "date": date, "score": round(score)}
            for date in ("2026-03-02", "2026-06-01", "2026-09-07")
            for who, own in zip(IDS, random.normal(levels, 3), strict=True)
            for subject, score in zip(MARKS, own, strict=True)
        ],
    }
    for name, table in tables.items():
        pl.DataFrame(table).write_csv(folder / f"{name}.csv")
    (folder / "drillwise.toml").write_text(SETTINGS, encoding="utf-8")


def client_for(folder, **options):
    """With no socket. It holds the token unless given other headers."""
    guard = Guard(create_sites(Workspace.open(folder), demo_trainees=40), TOKEN, [ORIGIN])
    return TestClient(guard, ORIGIN, **{"headers": {"authorization": f"Bearer {TOKEN}"}} | options)


@contextmanager
def server_for(folder, *options):
    """The real command, and the link that it prints."""
    command = [sys.executable, "-m", "drillwise", "serve", folder, "--no-browser", *options]
    environment = {name: it for name, it in os.environ.items() if name != "PYTHONUNBUFFERED"}
    with subprocess.Popen(
        command,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="replace",
        env=environment,
    ) as server:
        try:
            yield server, next(line.strip() for line in server.stdout if "token=" in line)
        finally:
            server.kill()


def program(name):
    """Its path. Where it is missing the test is skipped, except in CI."""
    if not (path := shutil.which(name)):
        is_required = os.environ.get("CI") and os.environ.get("DRILLWISE_BROWSER") == "required"
        (pytest.fail if is_required else pytest.skip)(f"There is no `{name}` on PATH.")
    return path


def saved_by_libreoffice(paths, out, kind="xlsx"):
    """Opens each file and saves it into `out`."""
    profile = f"-env:UserInstallation={(out / '.profile').as_uri()}"
    command = [program("soffice"), profile, "--headless", "--convert-to", kind, "--outdir", out]
    subprocess.run([*command, *paths], check=True, capture_output=True, timeout=300)
    return [out / path.with_suffix(f".{kind}").name for path in paths]


def wait_for(client, is_reached=lambda status: status["state"] != "running", root=""):
    for _ in range(6000):
        if is_reached(status := client.get(f"{root}/api/run").json()):
            return status
        time.sleep(0.1)
    raise TimeoutError(status)


def upload(client, *files):
    return client.post("/upload", files=[("files", file) for file in files])


class Tab(HTMLParser):
    """A page left open, whose form can be sent later as a browser would send it."""

    def __init__(self, client, url, action=None):
        super().__init__()
        self.client, self.fields, self._select = client, {}, None
        self.page = client.get(url) if isinstance(url, str) else url
        self.action = action or str(self.page.url)
        self.feed(self.page.text)

    def handle_starttag(self, tag, attributes):
        own = dict(attributes)
        if tag == "select":
            self._select = own["name"]
        elif tag == "option" and ("selected" in own or self._select not in self.fields):
            self.fields[self._select] = own.get("value", "")
        elif tag == "input" and "name" in own and (own["type"] != "checkbox" or "checked" in own):
            self.fields[own["name"]] = own.get("value", "on")

    def send(self, typed=(), **more):
        """A value of None clears a box."""
        fields = self.fields | dict(typed) | more
        return self.client.post(
            self.action, data={k: v for k, v in fields.items() if v is not None}
        )


def alert_of(response):
    return html.unescape(
        re.findall(r'class="notice bad" role="alert">(.*?)</p>', response.text, re.S)[-1]
    )


def text_of(response):
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", response.text)).split())


def links_in(response, start=""):
    found = map(html.unescape, re.findall(r'href="([^"]*)"', response.text))
    return [link for link in dict.fromkeys(found) if link.startswith(start)]


def buttons_in(response, name):
    return [html.unescape(it) for it in re.findall(f'name="{name}" value="([^"]*)"', response.text)]
