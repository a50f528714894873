"""Listening, and telling the user where."""

import ipaddress
import os
import re
import secrets
import socket
import threading
import webbrowser
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import uvicorn

from drillwise.errors import InputError
from drillwise.language import _, speaking
from drillwise.web.app import create_sites
from drillwise.web.guard import Guard
from drillwise.web.links import Links
from drillwise.web.runs.store import Store
from drillwise.web.workspace import RESULTS, Workspace

TOKEN_VARIABLE = "DRILLWISE_TOKEN"


@dataclass(frozen=True)
class Address:
    host: str = "127.0.0.1"
    port: int = 0
    name: str | None = None
    certificate: Path | None = None
    key: Path | None = None


def serve(folder: Path, address: Address, open_browser: bool = True) -> None:
    """Until Ctrl-C."""
    token = _token()
    with _listening_where_links_point(folder, address) as listener:
        workspace = Workspace.open(folder)
        origins = _origins(address, *listener.getsockname()[:2])
        guard = Guard(create_sites(workspace), token, origins)
        config = _configured(guard, address)
        with speaking(workspace.language() or "en"):
            print(_("Open this link, and keep it private. Ctrl-C stops the app."))
        print(f"{origins[0]}/?token={token}", flush=True)
        threading.Thread(target=_read_ahead, args=[workspace], daemon=True).start()
        if open_browser:
            # A browser's command line can be read by other users, so it does not get the token.
            link = f"{origins[0]}/?token={guard.ticket()}"
            threading.Thread(target=webbrowser.open, args=[link], daemon=True).start()
        with suppress(KeyboardInterrupt):
            uvicorn.Server(config).run([listener])


def _read_ahead(workspace: Workspace) -> None:
    """So that the first page need not wait. It will report any fault itself."""
    with suppress(InputError, OSError):
        workspace.inspection()


def _token() -> str:
    token = os.environ.get(TOKEN_VARIABLE) or secrets.token_urlsafe(32)
    if not re.fullmatch(r"[\w-]{32,}", token, re.ASCII):
        raise InputError(
            "{name} must be at least 32 random letters and digits.", name=TOKEN_VARIABLE
        )
    return token


def _listening_where_links_point(folder: Path, address: Address) -> socket.socket:
    """A unit's link holds the port, so any free port is not good enough once one is given out."""
    links = [] if address.port else Links(Store(folder / RESULTS)).all()
    if links and links[0].port:
        with suppress(InputError):  # the page of links says which have another port
            return _listening(replace(address, port=links[0].port))
    return _listening(address)


def _listening(address: Address) -> socket.socket:
    family = socket.AF_INET6 if ":" in address.host else socket.AF_INET
    try:
        found = socket.getaddrinfo(address.host, address.port, family, socket.SOCK_STREAM)[0][4]
        if not ipaddress.ip_address(found[0]).is_loopback and not address.certificate:
            raise InputError(
                "Other machines can reach {host}, so personal data must be encrypted. "
                "Give --certificate and --key.",
                host=address.host,
            )
        listener = socket.create_server(found, family=family)
    except OSError as error:
        raise InputError(
            "Port {port} on {host} cannot be used: {cause}. Choose another with --port.",
            port=address.port,
            host=address.host,
            cause=str(error.strerror).partition(" (")[0],
        ) from error
    # Otherwise each small reply waits 40 ms for the acknowledgement of its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _origins(address: Address, bound: str, port: int) -> list[str]:
    """As a browser writes them. The first is for the link."""
    ip = ipaddress.ip_address(bound)
    names = [address.name or (socket.gethostname() if ip.is_unspecified else address.host)]
    names += ["localhost"] * ip.is_loopback
    scheme, usual_port = ("https", 443) if address.certificate else ("http", 80)
    hosts = (f"[{name}]" if ":" in name else name.lower() for name in names)
    return [f"{scheme}://{host}" + f":{port}" * (port != usual_port) for host in hosts]


def _configured(guard: Guard, address: Address) -> uvicorn.Config:
    config = uvicorn.Config(
        guard,
        access_log=False,  # addresses hold the token, ids and searched names
        log_level="warning",
        server_header=False,
        proxy_headers=False,
        ws="none",
        timeout_graceful_shutdown=3,
        ssl_certfile=address.certificate,
        ssl_keyfile=address.key,
    )
    if address.key and not address.certificate:
        raise InputError("--key needs --certificate.")
    try:
        config.load()
    except OSError as error:
        raise InputError(
            "The certificate {path} and its key cannot be used: {cause}",
            path=address.certificate,
            cause=error,
        ) from error
    return config
