import shutil

import pytest
from web.serving import client_for, wait_for, write_academy


@pytest.fixture(scope="session")
def finished(tmp_path_factory):
    """The academy after one real run, which tests copy if they change anything."""
    folder = tmp_path_factory.mktemp("academy")
    write_academy(folder)
    with client_for(folder) as client:
        client.post("/run")
        assert wait_for(client)["state"] == "finished"
    return folder


@pytest.fixture(scope="session")
def reader(finished):
    return client_for(finished)


@pytest.fixture
def folder(finished, tmp_path):
    return shutil.copytree(finished, tmp_path / "academy")


@pytest.fixture
def client(folder):
    return client_for(folder)
