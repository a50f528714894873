"""How quickly the web app answers, alone and to many clients while a run is going.

python benchmarks/web.py [--trainees 3600]

It starts its own server on 127.0.0.1, on a simulated academy, and exits 1 if a target is missed.
"""

import argparse
import random
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import httpx
import numpy as np

from drillwise.simulation import demo_academy
from drillwise.simulation.workbooks import write_workbooks
from drillwise.simulation.year import with_leavers

TARGET_MS = 100
N_CLIENTS = 20
MOST_EACH = 200
MOST_SECONDS = 15


@contextmanager
def serving(folder):
    """Yields a maker of clients."""
    command = [sys.executable, "-m", "drillwise", "serve", folder, "--no-browser"]
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, encoding="utf-8") as server:
        try:
            link = next(line for line in server.stdout if "token=" in line)
            print(f"The link was printed after {time.perf_counter() - start:.1f} s.")
            origin, _, token = link.strip().partition("/?token=")
            headers = {"authorization": f"Bearer {token}"}
            options = {"timeout": 120, "trust_env": False}
            yield partial(httpx.Client, base_url=origin, headers=headers, **options)
        finally:
            server.terminate()


def state_of_run(client):
    return client.get("/api/run").json()["state"]


def requests_for(client):
    """By name, functions that draw a method, a path and its arguments."""
    people = client.get("/api/trainees?limit=10000").json()["items"]
    pick = random.Random(0).choice

    def anyone(field):
        return pick(people)[field]

    def get(path, **query):
        return lambda: ("GET", path, {"params": {name: draw() for name, draw in query.items()}})

    def what_if(is_page):
        person, hours = pick(people), pick(range(13)) / 2
        who, subject = person["trainee"], person["subject"]
        if is_page:
            return (
                "GET",
                "/trainee",
                {"params": {"id": who, "shown": "{}", f"hours:{subject}": hours}},
            )
        return "POST", "/api/what-if", {"json": {"trainee": who, "hours": {subject: hours}}}

    def by_link(path, **query):
        def draw():
            person = pick(people)
            params = {name: person[field] for name, field in query.items()}
            return "GET", path, {"params": params, "headers": links[person["unit"]]}

        return draw

    def link_to(unit):
        token = client.post("/api/links", json={"unit": unit}).json()["token"]
        return {"authorization": f"Bearer {token}"}

    links = {unit: link_to(unit) for unit in {person["unit"] for person in people}}
    order = partial(pick, ["risk", "safest", "gain", "name", "id", "unit"])
    return {
        "Home": get("/"),
        "Test results": get("/results"),
        "A unit's results": get("/results", unit=partial(anyone, "unit")),
        "A unit's scorecards": get("/cards", unit=partial(anyone, "unit")),
        "Overview": get("/overview"),
        "List, sorted and paged": get("/trainees", order=order, page=partial(pick, range(1, 60))),
        "Search": get("/trainees", q=lambda: anyone("name")[:4]),
        "Unit": get("/unit", name=partial(anyone, "unit")),
        "Trainee": get("/trainee", id=partial(anyone, "trainee")),
        "What-if, page": partial(what_if, True),
        "What-if, API": partial(what_if, False),
        "A unit's forecasts, API": get("/api/forecasts", unit=partial(anyone, "unit")),
        "A unit's pages to print": get("/sheets", name=partial(anyone, "unit")),
        "A unit, by its link": by_link("/"),
        "A trainee, by a unit's link": by_link("/trainee", id="trainee"),
        "A unit's timetable": get("/week", unit=partial(anyone, "unit")),
        "A unit's week to print": get("/field-paper", unit=partial(anyone, "unit")),
        "Review": get("/review"),
        "Subjects": get("/subjects"),
        "Roster": get("/roster", page=partial(pick, range(1, 60))),
        "Score sheets": get("/papers"),
        "Links": get("/links"),
        "Files": get("/files"),
        "Settings": get("/settings"),
        "Run": get("/run"),
        "Downloads": get("/downloads"),
    }


def timed(client, draw):
    """Milliseconds, or NaN for an error."""
    method, path, arguments = draw()
    start = time.perf_counter()
    try:
        client.request(method, path, **arguments).raise_for_status()
    except httpx.HTTPError:
        return np.nan
    return 1000 * (time.perf_counter() - start)


def crowd(connect, client, draws):
    """Times of the requests that were made while the run was going."""
    client.post("/api/run").raise_for_status()
    end = time.perf_counter() + MOST_SECONDS

    def visit(first):
        times = []
        with connect() as own:
            while len(times) < MOST_EACH and time.perf_counter() < end:
                if state_of_run(own) != "running":
                    break
                times.append(timed(own, draws[(first + len(times)) % len(draws)]))
        return times

    with ThreadPoolExecutor(N_CLIENTS) as pool:
        return np.concatenate(list(pool.map(visit, range(N_CLIENTS))))


def measure(folder, n_requests):
    with serving(folder) as connect, connect() as client:
        if client.get("/api/plans").is_error:
            client.post("/api/run").raise_for_status()
            while state_of_run(client) == "running":
                time.sleep(0.5)
            print("The run: {state} in {seconds:.0f} s.".format(**client.get("/api/run").json()))
        requests, worst = requests_for(client), []
        print("\n| Request | First (ms) | Median | 95th percentile |\n|---|---:|---:|---:|")
        for name, draw in requests.items():
            times = [timed(client, draw) for _ in range(n_requests)]
            worst.append(np.percentile(times, 95))
            print(f"| {name} | {times[0]:.0f} | {np.median(times):.0f} | {worst[-1]:.0f} |")
        times = crowd(connect, client, list(requests.values()))
    n_errors = int(np.isnan(times).sum())
    median, slow = np.nanpercentile(times, [50, 95])
    print(
        f"\n{N_CLIENTS} clients during a run: {len(times)} requests, {n_errors} errors, "
        f"median {median:.0f} ms, 95th percentile {slow:.0f} ms."
    )
    return np.max(worst) < TARGET_MS and len(times) and not n_errors


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--trainees", type=int, default=3600)
    parser.add_argument("--requests", type=int, default=100, help="of each kind")
    parser.add_argument("--keep", type=Path, help="a folder to keep the academy and its run in")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as temporary:
        folder = options.keep or Path(temporary, "academy")
        if not folder.exists():
            academy = demo_academy(with_leavers(options.trainees))
            write_workbooks(academy, folder, staying=options.trainees)
        sys.exit(0 if measure(folder, options.requests) else 1)


if __name__ == "__main__":
    main()
