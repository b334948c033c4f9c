import atexit
import os
import shutil
import tempfile

import pytest
from hypothesis import settings

from support.homes import Home
from support.standins import FireGuard

# Code that a test imports reads login files and keeps its state under HOME, which it notes as it
# loads. So that is a throw-away folder before any test is collected.
os.environ["HOME"] = tempfile.mkdtemp(prefix="fg-tests-")
os.environ.pop("XDG_STATE_HOME", None)
atexit.register(shutil.rmtree, os.environ["HOME"], ignore_errors=True)

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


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
