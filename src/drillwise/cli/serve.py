from pathlib import Path
from typing import Annotated

from typer import Argument, Option


def serve(
    folder: Annotated[
        Path, Argument(metavar="FOLDER", help="A folder of spreadsheets. It may be empty or new.")
    ],
    port: Annotated[int, Option(min=0, max=65535, help="0 takes any free port.")] = 0,
    no_browser: Annotated[bool, Option("--no-browser", help="Only print the link.")] = False,
    host: Annotated[
        str,
        Option(metavar="ADDRESS", help="Where to listen. Any other than this machine needs TLS."),
    ] = "127.0.0.1",
    name: Annotated[
        str | None, Option(help="The host name that browsers will use. By default, the address.")
    ] = None,
    certificate: Annotated[
        Path | None, Option(metavar="FILE", help="A TLS certificate, as PEM.")
    ] = None,
    key: Annotated[Path | None, Option(metavar="FILE", help="The certificate's key.")] = None,
) -> None:
    """Do the whole job in a browser."""
    from drillwise.web.server import Address, serve

    serve(folder, Address(host, port, name, certificate, key), open_browser=not no_browser)
