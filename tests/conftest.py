import atexit
import os
import signal
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

for name in list(os.environ):  # no test may find a real key or the developer's own home
    if name.endswith("_API_KEY") or name in (
        "SAMESTREAM_HOME",
        "PGPASSWORD",
        "PYTHONDONTWRITEBYTECODE",
        "LC_MESSAGES",
        "NO_COLOR",
        "OPENCLAW_STATE_DIR",
        "HERMES_HOME",
    ):
        del os.environ[name]
os.environ |= {"LC_ALL": "C.UTF-8", "TZ": "UTC", "SAMESTREAM_PASSPHRASE": "otters hold hands 0451"}
os.environ["OMP_WAIT_POLICY"] = "passive"  # or the real models' threads spin while they wait for a core
USER = tempfile.TemporaryDirectory(prefix="user-")  # the developer's caches and settings, but none of their agents
for each in Path.home().glob("*"):
    if each.name not in (".samestream", ".openclaw", ".hermes", ".nanobot"):
        Path(USER.name, each.name).symlink_to(each)
os.environ["HOME"] = USER.name
atexit.register(USER.cleanup)
signal.signal(signal.SIGINT, signal.default_int_handler)  # under nohup or &, children would inherit ignoring these
signal.signal(signal.SIGHUP, signal.SIG_DFL)
pytest.register_assert_rewrite("life", "terminal", "browser")

import postgres  # noqa: E402
import warm  # noqa: E402
from support.life import Life  # noqa: E402
from support.standin import StandIn  # noqa: E402

ENGINE = os.environ.get("SAMESTREAM_TEST_ENGINE")

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, suppress_health_check=HealthCheck)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def warm_starts():
    with (
        tempfile.TemporaryDirectory() as folder,
        nullcontext() if "SAMESTREAM_TEST_COLD" in os.environ else warm.begin(folder),
    ):
        yield


@pytest.fixture
def model():
    with StandIn() as standin:
        yield standin


@pytest.fixture
def other():
    with StandIn() as standin:
        yield standin


def pytest_generate_tests(metafunc):
    if metafunc.definition.get_closest_marker("both_engines") and "engine" in metafunc.fixturenames and not ENGINE:
        metafunc.parametrize("engine", ["sqlite", "postgresql"])


def pytest_terminal_summary(terminalreporter):
    if not postgres.INITDB:
        terminalreporter.write_sep("!", postgres.MISSING, yellow=True)


@pytest.fixture
def engine(request):
    return "sqlite" if request.node.get_closest_marker("sqlite_only") else ENGINE or "sqlite"


@pytest.fixture(scope="session")
def database_server():
    if not postgres.INITDB:
        (pytest.fail if ENGINE or "CI" in os.environ else pytest.skip)(postgres.MISSING)
    with postgres.Server() as server:
        yield server


@pytest.fixture
def new_database(database_server):
    urls = []
    yield lambda **options: urls.append(database_server.new(**options)) or urls[-1]
    for url in urls:
        database_server.drop(url)


@pytest.fixture
def new_home(tmp_path):
    lives = []
    yield lambda name, url=None: lives.append(Life(tmp_path / name, url)) or lives[-1]
    for life in lives:
        life.end()
    logs = [life.path / "run" / "resident.log" for life in lives]
    assert [log.read_text() for log in logs if log.exists() and log.read_text()] == []


@pytest.fixture
def home(request, engine):
    """A home with no config."""
    url = request.getfixturevalue("new_database")() if engine == "postgresql" else None
    return request.getfixturevalue("new_home")("home", url)


@pytest.fixture
def life(home, model):
    return home.configure(model)


@pytest.fixture
def meanwhile():
    pool = ThreadPoolExecutor(8)
    yield pool.submit
    pool.shutdown(wait=False)


@pytest.fixture(scope="module")
def browser():
    """Playwright's event loop must be gone before a test that has one of its own."""
    from support.browser import chromium

    with chromium() as started:
        yield started


@pytest.fixture
def new_tab(browser, home):
    from support.browser import Tab

    tabs = []
    yield lambda **options: tabs.append(Tab(browser, **options)) or tabs[-1]
    for tab in tabs:
        tab.end()


@pytest.fixture
def tab(new_tab, life):
    return new_tab().sign_in(life)
