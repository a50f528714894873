"""The real command over TLS on this machine, with a real spreadsheet program at the other end."""

import ssl
import subprocess

import httpx
import openpyxl
from web.serving import IDS, program, saved_by_libreoffice, server_for


def certificate_in(folder):
    certificate, key = folder / "certificate.pem", folder / "key.pem"
    command = [program("openssl"), "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-days", "1"]
    command += ["-subj", "/CN=drillwise", "-addext", "subjectAltName=IP:127.0.0.1"]
    subprocess.run([*command, "-out", certificate, "-keyout", key], check=True, capture_output=True)
    return certificate, key


def cells_of(path):
    book = openpyxl.load_workbook(path, data_only=True)
    return {
        (sheet.title, cell.coordinate): round(cell.value, 6)
        if cell.data_type == "n"
        else cell.value
        for sheet in book
        for row in sheet.iter_rows()
        for cell in row
        if cell.value not in (None, "")
    }


def test_over_tls_workbooks_open_in_libreoffice_and_a_link_outlives_the_server(folder, tmp_path):
    certificate, key = certificate_in(tmp_path)
    options = "--certificate", certificate, "--key", key
    trusting = {"verify": ssl.create_default_context(cafile=certificate), "trust_env": False}
    (run,) = folder.glob("drillwise-results/run-*")
    downloads = []
    with server_for(folder, *options) as (_, link), httpx.Client(**trusting, timeout=60) as officer:
        officer.base_url = link.partition("?")[0]
        assert link.startswith("https://127.0.0.1:")
        assert "Secure" in officer.get(link).headers["set-cookie"]
        lent = officer.post("/api/links", json={"unit": "Bravo"}).json()["url"]
        for n, path in enumerate(sorted(run.rglob("*.xlsx"))):
            answer = officer.get("/download", params={"file": path.relative_to(run).as_posix()})
            downloads.append(tmp_path / f"{n}-{path.name}")
            downloads[-1].write_bytes(answer.raise_for_status().content)

    with server_for(folder, *options), httpx.Client(**trusting, timeout=60) as instructor:
        assert "Trainees found: 20" in instructor.get(lent, follow_redirects=True).text

    reopened = [*map(cells_of, saved_by_libreoffice(downloads, tmp_path / "reopened"))]
    assert reopened == [*map(cells_of, downloads)]
    assert {*IDS} < {value for cells in reopened for value in cells.values()}
