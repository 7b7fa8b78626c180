import gc
import json
import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

ROOT = Path(__file__).parent.parent

# The matrices are small, so more threads only fight the other workers. It must be said before numpy is loaded.
for variable in "OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS":
    os.environ.setdefault(variable, "1")

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("seeded")


def at_release(*values):
    """Parameters that only the release tests try."""
    return [pytest.param(value, marks=pytest.mark.release) for value in values]


def pytest_collection_finish():
    gc.freeze()  # or each full collection walks through all the libraries that the tests import


@pytest.fixture(scope="session")
def data():
    """The folder of public data sets, which the repository does not hold."""
    folder = Path(os.environ.get("CPMSOLVE_DATA", ROOT.parent / "shared" / "data"))
    if not folder.is_dir():
        if "CPMSOLVE_DATA" in os.environ:
            pytest.fail(f"CPMSOLVE_DATA names {folder}, which is no folder")
        pytest.skip("the public data sets are missing: set CPMSOLVE_DATA to their folder")
    return folder


@pytest.fixture(scope="session")
def case():
    """Load an input on which a dependency goes wrong, with its right answer."""
    return lambda name: json.loads((ROOT / "tests" / "cases" / f"{name}.json").read_text())
