"""The fixtures that start processes and servers, as a plug-in that tests/conftest.py loads.

Each imports what it needs only when a test asks for it, so that the unit tests pay for none of it.
"""

import os
import tempfile
from concurrent.futures import ThreadPoolExecutor

import pytest

ENGINE = os.environ.get("SAMESTREAM_TEST_ENGINE")


def pytest_generate_tests(metafunc):
    """Run a test that is marked `both_engines` once on each, unless the whole run is on one engine."""
    is_marked = metafunc.definition.get_closest_marker("both_engines")
    if is_marked and "engine" in metafunc.fixturenames and not ENGINE:
        metafunc.parametrize("engine", ["sqlite", "postgresql"])


def pytest_terminal_summary(terminalreporter):
    """Say plainly when tests were skipped because PostgreSQL is missing."""
    if not terminalreporter.stats.get("skipped"):
        return
    from support import postgres

    if not postgres.INITDB:
        terminalreporter.write_sep("!", postgres.MISSING, yellow=True)


@pytest.fixture(scope="session", autouse=True)
def warm_starts():
    """Fork residents and commands from processes that have done their imports. The unit tests override this."""
    if "SAMESTREAM_TEST_COLD" in os.environ:
        yield
        return
    from support import warm_processes

    with tempfile.TemporaryDirectory() as folder, warm_processes.begin(folder):
        yield


@pytest.fixture
def model():
    """A stand-in for a model provider."""
    from support.standin import StandIn

    with StandIn() as standin:
        yield standin


@pytest.fixture
def other():
    """A stand-in for a second model provider."""
    from support.standin import StandIn

    with StandIn() as standin:
        yield standin


@pytest.fixture
def telegram():
    """A stand-in for Telegram, which fails the test if it had to refuse a call."""
    from support.standin.telegram import Telegram

    with Telegram() as standin:
        yield standin
        assert not standin.refused


@pytest.fixture
def engine(request):
    """The name of the database that holds this test's ledger."""
    if request.node.get_closest_marker("sqlite_only"):
        return "sqlite"
    return ENGINE or "sqlite"


@pytest.fixture(scope="session")
def database_server():
    """A real PostgreSQL server. Where it is not installed, tests are skipped, unless the run is meant to have it."""
    from support import postgres

    if not postgres.INITDB:
        if ENGINE or "CI" in os.environ:
            pytest.fail(postgres.MISSING)
        pytest.skip(postgres.MISSING)
    with postgres.Server() as server:
        yield server


@pytest.fixture
def new_database(database_server):
    """A function that makes an empty PostgreSQL database and returns its URL."""
    urls = []

    def make(**options):
        url = database_server.new(**options)
        urls.append(url)
        return url

    yield make
    for url in urls:
        database_server.drop(url)


@pytest.fixture
def new_home(tmp_path):
    """A function that makes a home. The test fails if a resident of any such home has logged anything."""
    from support.life import Life

    lives = []

    def make(name, url=None):
        life = Life(tmp_path / name, url)
        lives.append(life)
        return life

    yield make
    for life in lives:
        life.end()
    logs = [life.path / "run" / "resident.log" for life in lives]
    assert [log.read_text() for log in logs if log.exists() and log.read_text()] == []


@pytest.fixture
def home(request, engine):
    """A home with no config."""
    url = None
    if engine == "postgresql":
        url = request.getfixturevalue("new_database")()
    # This is asked for second, so that the resident ends before its database is dropped.
    return request.getfixturevalue("new_home")("home", url)


@pytest.fixture
def life(home, model):
    """A home whose model is the stand-in."""
    return home.configure(model)


@pytest.fixture
def git(life, model, tmp_path):
    """A function that runs git in a repository which the home's coding agents may work in."""
    from support.coding_tasks import make_repository

    return make_repository(life, model, tmp_path)


@pytest.fixture
def workers(life, model):
    """What scripts the stand-in for the home's background tasks."""
    from support.background_tasks import Workers

    return Workers(life, model)


@pytest.fixture
def meanwhile():
    """A function that runs a call in another thread, and returns its future."""
    pool = ThreadPoolExecutor(8)
    yield pool.submit
    pool.shutdown(wait=False)


@pytest.fixture(scope="module")
def browser():
    """A real Chromium. It lasts one module, as Playwright's event loop must be gone before a test starts its own."""
    from support.browser import chromium

    with chromium() as started:
        yield started


@pytest.fixture
def new_tab(browser, home):
    """A function that opens a tab with nothing stored in it."""
    from support.browser import Tab

    tabs = []

    def make(**options):
        tab = Tab(browser, **options)
        tabs.append(tab)
        return tab

    yield make
    for tab in tabs:
        tab.end()


@pytest.fixture
def tab(new_tab, life):
    """A tab that is signed in to the home."""
    return new_tab().sign_in(life)
