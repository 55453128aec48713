import os
import shutil
import subprocess
import sys

import pytest

from support import tree

pytestmark = pytest.mark.only_on("linux")


@pytest.fixture(params=["ANSI_X3.4-1968", "ISO-8859-1", "GBK"])
def environment(request, tmp_path):
    """An environment in which Python reads file names in another encoding than UTF-8."""
    locale = {"LC_ALL": "C"}
    if request.param != "ANSI_X3.4-1968":
        locale = {"LC_ALL": "legacy", "LOCPATH": str(tmp_path)}
        define = ["localedef", "-i", "C", "-f", request.param, tmp_path / "legacy"]
        if not shutil.which("localedef") or subprocess.run(define).returncode > 1:
            pytest.skip("localedef cannot make the locale")
    return os.environ | locale | {"PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}


def test_the_command_gives_the_same_site_under_any_locale(sources, environment):
    sources.skill("a", "[说明](说明.md)", files={"说明.md": "# 中文", "café.txt": ""})
    sources.commit()
    sources.build()
    expected = tree(sources.site)
    shutil.rmtree(sources.root / "dist")
    for command in ("build", "verify"):
        subprocess.run(["skillchop", command], cwd=sources.root, env=environment, check=True)
    assert tree(sources.site) == expected


@pytest.mark.parametrize("environment", ["GBK"], indirect=True)
@pytest.mark.parametrize("typed_in", ["gbk", "utf-8"])
def test_a_terminal_keeps_its_encoding(sources, environment, typed_in):
    sources.skill("a", "估算排放量。")
    command = ["skillchop", "search", "排放".encode(typed_in)]
    shown = subprocess.check_output(command, cwd=sources.root, env=environment)
    assert "估算排放量" in shown.decode("gbk")


def test_a_python_program_is_told_why_a_name_cannot_be_read(sources, environment):
    sources.skill("a", files={"说明.md": ""})
    program = "from skillchop.api import open_catalog\nwith open_catalog('.'): pass"
    done = subprocess.run(
        [sys.executable, "-c", program], cwd=sources.root, env=environment, capture_output=True
    )
    assert b"is not ASCII, and Python reads names as" in done.stderr
