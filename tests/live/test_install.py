"""Installed away from the checkout, as a user would, the exporter follows a real etcd."""

import shutil
import subprocess
import sys

import pytest

from tests.real.components import ROOT, need
from tests.real.etcd import EVERY_APPLY_IS_SLOW, Cluster
from tests.real.exporter import Exporter
from tests.real.process import eventually_equal


def succeed(*command, cwd):
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-3000:]
    return done.stdout


def wheel(project):
    succeed(sys.executable, "-m", "pip", "wheel", "--no-deps", "--wheel-dir=dist", ".", cwd=project)
    (built,) = project.glob("dist/*.whl")
    return built


def git_url(project):
    git = [need("git"), "-c", "user.name=Test", "-c", "user.email=test@example.com"]
    for arguments in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "--no-verify", "--message=Test"]):
        succeed(*git, *arguments, cwd=project)
    return f"git+{project.as_uri()}"


@pytest.mark.parametrize("package", [wheel, git_url])
def test_an_install_follows_etcd(tmp_path, package):
    cluster = Cluster(tmp_path, size=1, flags=[EVERY_APPLY_IS_SLOW])
    (member,) = cluster.members
    # A copy, so that the build neither writes to the checkout nor reuses what is built there.
    left_out = shutil.ignore_patterns(".*", "build", "dist", "*.egg-info", "*.so", "__pycache__")
    project = shutil.copytree(ROOT, tmp_path / "project", ignore=left_out)
    programs = tmp_path / "venv" / "bin"
    succeed(sys.executable, "-m", "venv", "venv", cwd=tmp_path)
    succeed(programs / "pip", "install", package(project), cwd=tmp_path)
    shutil.rmtree(project)

    exporter = Exporter(tmp_path / "exporter", tmp_path / "m*.log", command=[programs / "etcd-log-exporter"])
    with exporter, cluster:
        for number in range(7):
            member.put(f"/registry/pods/default/web-{number}")

        eventually_equal(lambda: exporter.value("etcd_log_slow_applies_total", resource="pods"), 7)
        assert exporter.value("etcd_log_is_leader") == 1
        assert exporter.get("/").status == 200  # the page's files were packaged too
    assert exporter.process.popen.returncode == 0
