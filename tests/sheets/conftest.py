import pytest

from drillwise.values import privacy


@pytest.fixture(autouse=True)
def secret_kept_apart(tmp_path_factory, monkeypatch):
    path = tmp_path_factory.getbasetemp() / "user" / "pseudonym.key"
    monkeypatch.setattr(privacy, "secret_path", lambda: path)
    return path
