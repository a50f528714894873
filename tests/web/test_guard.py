"""Who may ask, from where, and how much they may send."""

import asyncio
import re
import socket

import pytest
from web.serving import ORIGIN, TOKEN, client_for

from drillwise.errors import InputError
from drillwise.web import guard, server
from drillwise.web.guard import Guard
from drillwise.web.server import Address, serve

READS = [
    *("/", "/files", "/settings", "/run", "/overview", "/trainees", "/trainee?id=T2", "/app.css"),
    *("/app.js", "/download?file=plans.csv", "/problems.csv", "/openapi.json", "/api/forecasts"),
    *("/api/plans", "/api/trainees", "/api/run", "/demo/", "/demo/api/run"),
]
WRITES = ["/upload", "/answer", "/settings", "/run", "/cancel", "/api/run", "/demo/first-run"]
WRITES += ["/api/files", "/api/links", "/restore", "/mend"]


@pytest.mark.parametrize(
    "headers",
    [
        {},
        {"authorization": "Bearer "},
        {"authorization": f"Bearer {TOKEN[:-1]}"},
        {"authorization": f"Basic {TOKEN}"},
        {"authorization": "Bearer é".encode()},
        {"cookie": "drillwise-8000="},
        {"cookie": f"drillwise-8001={TOKEN}"},
    ],
)
def test_without_the_token_nothing_is_answered(finished, headers):
    stranger = client_for(finished, headers=headers)
    answers = [stranger.get(url) for url in [*READS, "/nothing", "/?token=wrong", "/?token=é"]]
    answers += [stranger.post(url) for url in [*WRITES, f"/run?token={TOKEN}"]]
    assert {answer.status_code for answer in answers} == {401}
    assert "Open the link" in answers[0].text
    assert not stranger.cookies


def test_the_link_becomes_a_cookie_and_leaves_the_address(finished):
    browser = client_for(finished, headers={})
    welcome = browser.get(f"/trainee?id=T2&token={TOKEN}", follow_redirects=False)
    assert welcome.headers["location"] == f"{ORIGIN}/trainee?id=T2"
    cookie = welcome.headers["set-cookie"].lower()
    assert cookie.startswith("drillwise-8000=")
    assert "httponly" in cookie
    assert "samesite=lax" in cookie
    for url in READS:
        answer = browser.get(url)
        assert answer.status_code == 200, url
        assert TOKEN not in answer.text


def test_a_ticket_opens_the_app_once(tmp_path):
    browser = client_for(tmp_path, headers={})
    link = f"/?token={browser.app.ticket()}"
    assert browser.get(link).status_code == 200
    browser.cookies.clear()
    assert browser.get(link).status_code == 401


@pytest.mark.parametrize(
    "headers",
    [
        {"host": "elsewhere.example:8000"},
        {"host": "127.0.0.1:8001"},
        {"host": "127.0.0.1:8000.elsewhere.example"},
        {"origin": "http://elsewhere.example"},
        {"origin": "http://127.0.0.1:8001"},
        {"origin": "null"},
        {"sec-fetch-site": "same-site"},
    ],
)
def test_another_host_or_origin_changes_nothing(tmp_path, headers):
    client = client_for(tmp_path)
    assert client.post("/settings", data={"hours": 3}, headers=headers).status_code == 403
    if "sec-fetch-site" not in headers:
        assert client.get(f"/?token={TOKEN}", headers=headers).status_code == 403
    assert not (tmp_path / "drillwise.toml").exists()
    client.post("/settings", data={"hours": 3}, headers={"origin": ORIGIN})
    assert (tmp_path / "drillwise.toml").exists()


def test_every_answer_has_the_policy_and_no_page_needs_more(reader):
    refusal = reader.get("/", headers={"host": "elsewhere.example"})
    for answer in [*map(reader.get, [*READS, "/nothing"]), refusal]:
        policy = answer.headers["content-security-policy"]
        assert "default-src 'none'" in policy
        assert "frame-ancestors 'none'" in policy
        assert "unsafe" not in policy
        assert answer.headers["cache-control"] == "no-store"
        if answer.headers["content-type"].startswith("text/html"):
            assert not re.search(r'https?://|<style|<script>| style="| on[a-z]+="', answer.text)
    assert {reader.get(url).status_code for url in ("/docs", "/redoc")} == {404}


def test_an_upload_is_cut_off_as_it_streams(tmp_path, monkeypatch):
    monkeypatch.setattr(guard, "MOST_UPLOAD_BYTES", 10_000)
    client, sent = client_for(tmp_path), []
    start = b'--x\r\nContent-Disposition: form-data; name="files"; filename="a.csv"\r\n\r\n'
    chunks = iter([start, *[b"1" * 1000] * 100])

    async def receive():
        return {"type": "http.request", "body": next(chunks), "more_body": True}

    async def send(message):
        sent.append(message)

    headers = {**client.headers, "host": "127.0.0.1:8000"}
    headers["content-type"] = "multipart/form-data; boundary=x"
    scope = {"type": "http", "method": "POST", "path": "/upload", "query_string": b""}
    scope["headers"] = [(name.encode(), value.encode()) for name, value in headers.items()]
    asyncio.run(client.app(scope, receive, send))
    assert sent[0]["status"] == 413
    assert len(list(chunks)) == 90

    declared = client.post("/upload", files={"files": ("a.csv", b"1" * 10_001)})
    assert declared.status_code == 413
    assert "too large" in declared.text
    assert list(tmp_path.iterdir()) == []


def test_other_bodies_are_capped_too(reader):
    assert reader.post("/api/what-if", json={"trainee": "x" * 2**20}).status_code == 413


def test_a_busy_port_is_named(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as other:
        port = other.getsockname()[1]
        with pytest.raises(InputError, match=f"Port {port} .* --port"):
            serve(tmp_path, Address(port=port), open_browser=False)


def test_other_machines_need_tls(tmp_path, monkeypatch):
    monkeypatch.setattr(socket, "create_server", lambda *_, **__: pytest.fail("It listened."))
    with pytest.raises(InputError, match="--certificate"):
        serve(tmp_path, Address(host="0.0.0.0"), open_browser=False)


def test_a_missing_certificate_or_weak_token_is_named(tmp_path, monkeypatch):
    with pytest.raises(InputError, match=r"none\.pem"):
        serve(tmp_path, Address(certificate=tmp_path / "none.pem"), open_browser=False)
    monkeypatch.setenv(server.TOKEN_VARIABLE, "secret")
    with pytest.raises(InputError, match="at least 32"):
        serve(tmp_path, Address(), open_browser=False)


def test_under_tls_the_cookie_is_secure(tmp_path):
    client = client_for(tmp_path)
    secure = type(client)(Guard(client.app.sites, TOKEN, ["https://pc"]), "https://pc")
    welcome = secure.get(f"/?token={TOKEN}", follow_redirects=False)
    assert "Secure" in welcome.headers["set-cookie"]
