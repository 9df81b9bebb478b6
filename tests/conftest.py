import os
import shutil
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded", derandomize=True, max_examples=30, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def reference():
    """The folder of published data that may not be bundled."""
    folder = os.environ.get("FORMULAB_REFERENCE_DATA")
    if not folder:
        pytest.skip("FORMULAB_REFERENCE_DATA is not set")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def program():
    """Finds an outside program by any of its names. Without it the test skips, or fails under `.ci/run`."""

    def find(*names):
        path = next(filter(None, map(shutil.which, names)), None)
        if path is None:
            stop = pytest.fail if os.environ.get("FORMULAB_REQUIRE_PROGRAMS") else pytest.skip
            stop(f"{names[0]} is not installed")
        return path

    return find
