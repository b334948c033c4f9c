"""One Wine prefix and one screen serve all of these tests, and most share one guarded profile."""

import pytest

from support.desktop import virtual_screen
from support.wine import Profile, running_prefix


@pytest.fixture(scope="session")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wine")
    with virtual_screen() as screen, running_prefix(folder, screen) as running:
        yield running


@pytest.fixture(scope="session")
def profile(prefix):
    """Cursor is guarded by local rules."""
    made = Profile(prefix, "Zoë de Müller 秘")
    made.installing = made.fg("install", "--local")
    assert made.installing.returncode == 0, made.installing.stdout + made.installing.stderr
    return made


@pytest.fixture
def user(profile):
    """The profile in a new repository, with no message box and no clipboard."""
    profile.set(FG_OVERRIDE_TIMEOUT_SEC=0, FG_CLIPBOARD="off")
    return profile.in_new_repository(f"Café {len(list(profile.path.glob('Café *')))}")
