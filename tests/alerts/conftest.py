import pytest

from tests.alerts.services import redirect, serving


@pytest.fixture
def services(monkeypatch):
    with serving() as started:
        redirect(started.port, monkeypatch.setattr)
        yield started
