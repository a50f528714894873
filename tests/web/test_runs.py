"""Runs in the background: one at a time, and never at the cost of the last good results."""

import multiprocessing
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import polars as pl
import pytest
from web.serving import client_for, links_in, server_for, text_of, wait_for

import drillwise


def plans(client):
    return client.get("/api/plans").json()


def test_of_runs_started_at_once_on_two_servers_one_goes_and_either_cancels_it(client, folder):
    clients, before = [client, client_for(folder)], plans(client)
    with ThreadPoolExecutor(4) as pool:
        codes = list(pool.map(lambda n: clients[n % 2].post("/api/run").status_code, range(4)))
    assert sorted(codes) == [202, 409, 409, 409]
    other = clients[1 - codes.index(202) % 2]
    assert wait_for(other, lambda status: status["stage"])["state"] == "running"
    assert "A run is going" in text_of(other.get("/"))
    assert "no second one" in text_of(other.post("/run"))
    (child,) = [it for it in multiprocessing.active_children() if it.name == "drillwise-run"]
    assert "was cancelled" in text_of(other.post("/cancel"))
    assert not child.is_alive()
    assert plans(client) == before


def test_a_kill_in_mid_run_leaves_no_process_and_loses_nothing(client, folder):
    before = plans(client)
    with server_for(folder) as (server, link), httpx.Client(trust_env=False, timeout=60) as remote:
        remote.base_url, _, token = link.partition("/?token=")
        assert link.startswith("http://127.0.0.1:")
        assert remote.get(link, follow_redirects=True).status_code == 200
        remote.post("/run")
        wait_for(remote, lambda status: status["stage"])
        server.kill()
        # The pipe closes only when the run's process, which shares it, has gone too.
        log, _ = server.communicate(timeout=60)
    assert token not in log
    assert (folder / "drillwise-results" / "run-000002.unfinished").exists()

    with client_for(folder) as restarted:
        assert "cut short" in text_of(restarted.get("/run"))
        assert plans(restarted) == before
        assert restarted.post("/api/run").status_code == 202
    assert client.get("/api/run").json()["state"] == "cancelled"


def test_a_failed_run_gives_its_cause_and_keeps_the_results(client, folder):
    before = plans(client)["items"]
    (folder / "broken.xlsx").write_bytes(b"PK\3\4")
    client.post("/run")
    status = wait_for(client)
    assert status["state"] == "failed"
    assert all("broken.xlsx" in text for text in status["error"].values())
    assert len(set(status["error"].values())) == 3
    assert plans(client)["items"] == before


def test_it_says_what_changed_since_the_run(client, folder):
    with (folder / "drillwise.toml").open("a", encoding="utf-8") as file:
        file.write("# only a comment\n")
    assert not plans(client)["out_of_date"]
    assert "out of date" not in client.get("/").text
    with (folder / "results.csv").open("a", encoding="utf-8") as file:
        file.write("T2,Sit-ups,2026-12-01,50\n")
    (folder / "trainees.csv").unlink()
    assert "changed since the run: results.csv, trainees.csv." in text_of(client.get("/"))
    assert "Settings or choices" not in client.get("/").text
    client.post("/settings", data={"hours": "5"})
    assert "Settings or choices changed" in client.get("/").text
    assert plans(client)["out_of_date"]


def test_only_whole_results_are_shown(client, folder):
    store, before = folder / "drillwise-results", plans(client)
    (note := store / "run-000002.unfinished").touch()
    unfinished = shutil.copytree(store / "run-000001", store / "run-000002")
    (unfinished / "briefing" / "register.parquet").write_bytes(b"PAR1")
    assert plans(client) == before
    note.unlink()
    assert "start a run" in text_of(client.get("/overview"))


def test_results_stored_by_the_first_release_open_whole(tmp_path):
    shutil.unpack_archive(
        Path(__file__).with_name("stored") / "0.1.0.tar.xz", tmp_path, filter="data"
    )
    client, run = client_for(tmp_path), tmp_path / "drillwise-results" / "run-000002"
    written = pl.read_csv(run / "tables" / "register.csv").sort("rank")
    people = client.get("/api/trainees").json()
    assert not people["out_of_date"]
    assert [it["trainee"] for it in people["items"]] == written["trainee"].to_list()
    assert [it["p_pass"] for it in people["items"]] == pytest.approx(
        written["p_pass"].to_list(), abs=1e-4
    )
    tried = client.post("/api/what-if", json={"trainee": "T2", "hours": {"Sit-ups": 2}}).json()
    assert tried["p_pass"] == pytest.approx(
        written.filter(trainee="T2")["p_pass_after"].item(), abs=1e-3
    )
    assert "Pinned plan" in client.get("/trainee?id=T2").text
    tabs = links_in(client.get("/"), "/")
    for url in [
        *tabs,
        "/unit?name=Bravo",
        "/sheets?name=Bravo",
        *links_in(client.get("/downloads"), "download?"),
    ]:
        assert client.get(url).status_code == 200, url
    token = client.post("/api/links", json={"unit": "Bravo"}).json()["token"]
    instructor = client_for(tmp_path, headers={"authorization": f"Bearer {token}"})
    assert "Trainees found: 20" in text_of(instructor.get("/"))


def test_the_demo_and_the_users_files_never_meet(client, folder):
    def own():
        return drillwise.check(folder).records.results, plans(client)

    results, planned = own()
    client.post("/demo/first-run", data={"language": "zh-Hant"})
    status = wait_for(client, root="/demo")
    assert status["state"] == "finished"
    assert {"Simulating an academy", "Planning hours"} < {*status["stages"]}
    assert "模擬資料" in client.post("/demo/first-run").text
    simulated = client.get("/demo/api/trainees").json()
    assert (simulated["total"], simulated["simulated"]) == (40, True)
    assert client.post("/demo/upload", files={"files": ("a.csv", b"x")}).status_code == 404
    assert client.post("/demo/settings", data={"hours": "7"}).url.path == "/demo/settings"
    assert own()[0].equals(results)
    assert own()[1] == planned


def test_the_server_loads_no_jax(folder):
    script = """if True:
        import sys, pathlib
        from fastapi.testclient import TestClient
        from drillwise.web.app import Workspace, create_sites
        client = TestClient(create_sites(Workspace.open(pathlib.Path(sys.argv[1]))).officer)
        client.post("/trainee?id=T2", data={"choice": "pin"}).raise_for_status()
        assert "jax" not in sys.modules
    """
    assert subprocess.run([sys.executable, "-c", script, folder]).returncode == 0
