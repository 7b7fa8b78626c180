import json
import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

ROOT = Path(__file__).parent.parent

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("seeded")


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
