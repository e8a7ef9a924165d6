"""Finds the real programs that scripts/get-components.sh fetches."""

import os
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BIN = ROOT / ".components" / "bin"


def find(name: str) -> Path | None:
    # logrotate lives in sbin, which is often not on a user's PATH.
    found = shutil.which(name, path=os.pathsep.join([str(BIN), *os.get_exec_path(), "/usr/sbin"]))
    return Path(found) if found else None


def need(name: str) -> Path:
    """The program's path. Without it the test skips, or fails under CI."""
    path = find(name)
    if path is None:
        reason = f"needs {name}, which is neither in .components/bin (scripts/get-components.sh) nor on PATH"
        if os.environ.get("CI"):
            pytest.fail(reason, pytrace=False)
        pytest.skip(reason)
    return path
