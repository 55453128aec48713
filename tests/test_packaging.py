"""The wheel holds all that the product needs, away from this checkout."""

import os
import shutil
import subprocess
import sys
import zipfile
from urllib.parse import urlsplit
from urllib.request import url2pathname

import pytest

from skillchop import __version__
from support import REPOSITORY, tree


@pytest.fixture
def wheel(project_url, machine, tmp_path):
    """The wheel, built from the sdist that lies beside it."""
    source = url2pathname(urlsplit(project_url.rpartition("@")[0]).path)
    copy = shutil.copytree(source, tmp_path / "project")
    build = ["uv", "build", "--quiet", "--system-certs", "--python", sys.executable, copy]
    subprocess.run(build, env=machine, check=True)
    [built] = copy.glob("dist/*.whl")
    return built


def test_actionlint_accepts_our_workflows(peer):
    workflows = sorted(REPOSITORY.glob(".github/workflows/*"))
    assert [workflow.name for workflow in workflows] == ["release.yml", "test.yml"]
    subprocess.run([peer("actionlint"), *workflows], cwd=REPOSITORY, check=True)


@pytest.mark.long
def test_twine_accepts_the_packages_and_uvx_and_pipx_run_the_wheel(wheel, machine, tmp_path):
    def output_of(*command):
        environment = machine | {"UV_SYSTEM_CERTS": "1", "PIPX_HOME": str(tmp_path / "pipx")}
        return subprocess.check_output(command, env=environment, text=True)

    [sdist] = wheel.parent.glob("*.tar.gz")
    assert output_of("twine", "check", "--strict", sdist, wheel).count("PASSED") == 2
    for runner in (["uvx", "--from"], ["pipx", "run", "--spec"]):
        assert output_of(*runner, wheel, "skillchop", "--version") == f"skillchop {__version__}\n"


@pytest.mark.long
def test_an_installed_wheel_builds_the_same_site(example, wheel, machine, tmp_path, monkeypatch):
    def run(*command, cwd=tmp_path):
        subprocess.run(command, cwd=cwd, env=machine | {"SOURCE_DATE_EPOCH": "1"}, check=True)

    run(sys.executable, "-m", "venv", "--without-pip", "venv")
    pip = [sys.executable, "-m", "pip"]
    program = tmp_path / "venv" / ("Scripts" if os.name == "nt" else "bin") / "skillchop"
    shipped = {name.removeprefix("skillchop/") for name in zipfile.ZipFile(wheel).namelist()}
    own = [
        *tree(REPOSITORY / "builder/skillchop"),
        *(f"site_templates/{n}" for n in tree(REPOSITORY / "site_templates")),
    ]
    assert {name for name in own if "__pycache__" not in name} <= shipped

    run(*pip, "--python", tmp_path / "venv", "install", "--quiet", wheel)
    for command in ("init", "build", "verify"):
        run(program, command, cwd=example.root)
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "1")
    example.build("--out", tmp_path / "from-checkout")
    assert tree(example.site).keys() == tree(tmp_path / "from-checkout").keys()

    without_extra = subprocess.run([program, "mcp"], capture_output=True, text=True)
    assert (without_extra.returncode, "[mcp]" in without_extra.stderr) == (1, True)
