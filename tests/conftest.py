import pytest
from hypothesis import settings

from support.homes import Home
from support.standins import FireGuard

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True, scope="session")
def never_the_real_home(tmp_path_factory):
    """Code that a test imports keeps its state in a throw-away folder too."""
    import cursor_guardrail

    state = str(tmp_path_factory.mktemp("state"))
    cursor_guardrail.STATE = state
    cursor_guardrail.AUDIT_LOG = state + "/audit.jsonl"


@pytest.fixture
def home(tmp_path):
    """An empty HOME."""
    return Home(tmp_path / "home")


@pytest.fixture
def guarded(home):
    """A HOME with credentials in it, and Cursor guarded by local rules."""
    return home.furnish().install()


@pytest.fixture(scope="module")
def guarded_once(tmp_path_factory):
    """One guarded HOME for all the cases of a module that change nothing in it."""
    return Home(tmp_path_factory.mktemp("guarded") / "home").furnish().install()


@pytest.fixture
def fireguard():
    with FireGuard() as server:
        yield server


@pytest.fixture
def connected(guarded, fireguard):
    """A guarded HOME, with the FireGuard stand-in as its backend."""
    guarded.set(**fireguard.settings)
    return guarded
