"""Settings shared by every test."""

import os
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

# For bench/. Last on the path, so that an installed exporter is the one tested.
sys.path.append(str(Path(__file__).resolve().parents[1]))

# The same examples on every run, and no deadlines, which a busy machine would miss.
settings.register_profile(
    "quick", derandomize=True, max_examples=60, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.register_profile("thorough", settings.get_profile("quick"), derandomize=False, max_examples=2000)
settings.load_profile(os.environ.get("HYPOTHESIS_PROFILE", "quick"))


@pytest.fixture(autouse=True)
def _private_state_home(tmp_path_factory, monkeypatch):
    """Keep the exporter's default state file out of the user's home and out of other tests."""
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path_factory.mktemp("state")))
    monkeypatch.delenv("STATE_DIRECTORY", raising=False)
