import pytest

from pipeline.home import Home
from tests.homes import add_logs, configure, copy_home, update
from tests.pages import fill_eventful_home


@pytest.fixture(scope="session")
def calibrated_home(tmp_path_factory):
    """200 drafts of `invent_world()`, the set DEMO, calibrated and published. Only read it."""
    home = Home(tmp_path_factory.mktemp("calibrated"))
    configure(home)
    add_logs(home)
    result = update(home)
    assert result.outcome == "published", result.message
    return home


@pytest.fixture(scope="session")
def eventful_home(tmp_path_factory):
    """A home that gives every part of the report, and every table, something to show. Only read it."""
    return fill_eventful_home(Home(tmp_path_factory.mktemp("eventful")))


@pytest.fixture
def own_home(calibrated_home, tmp_path):
    """A copy of `calibrated_home`, to change."""
    return copy_home(calibrated_home, tmp_path / "home")
