"""The by-hand steps of the site's guide, run in a real `sh` and a real PowerShell 7."""

import os
import re
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from skillchop.hosts import HOSTS, Scope, messages_in, posix, powershell
from skillchop.hosts.table import COMMON_HOSTS
from support import set_home

SERVE_AND_RUN = """
import functools, http.server as web, subprocess, sys, threading
subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
handler = functools.partial(web.SimpleHTTPRequestHandler, directory=sys.argv[1])
server = web.HTTPServer(("127.0.0.1", 8000), handler)
threading.Thread(target=server.serve_forever, daemon=True).start()
subprocess.run(sys.argv[2:])
"""
# PowerShell takes a second to start, so each test is one script that reports after each step.
SHELLS = {
    "sh": {
        "commands": posix,
        "variable": "{}={}",
        "step": '{}\necho "STEP $?"',
        "files": 'find "$dir" -type f | sed "s|^|FILE |"',
    },
    "powershell": {
        "commands": powershell,
        "variable": "${} = '{}'",
        "step": "try {{ {}\n'STEP 0' }} catch {{ \"$_\"; 'STEP 1' }}",
        "files": 'gci -LiteralPath $dir -Recurse -File -Force | % { "FILE $_" }',
    },
}


@pytest.fixture(params=SHELLS)
def shell(request):
    return request.param


@pytest.fixture
def work(sources, tmp_path):
    """A project with an awkward name, which holds the unpacked bundle of the skill `a`."""
    sources.skill("a", files={".hidden": "x", "docs/说明 [1].md": "甲"})
    sources.build()
    folder = tmp_path / "a home [1]" / "my project's"
    zipfile.ZipFile(sources.bundle("a")).extractall(folder / "a")
    return folder


@pytest.fixture
def run(shell, sources, work, peer, tmp_path):
    def run_script(*lines, **variables):
        script = tmp_path / "steps.ps1"
        script.write_text("\n".join(lines), encoding="utf-8")
        program = peer("sh" if shell == "sh" else "powershell/bin/pwsh")
        environment = {"HOME": str(work.parent), "PATH": os.environ["PATH"], **variables}
        beside_the_site = [sys.executable, "-c", SERVE_AND_RUN, sources.site]
        command = [peer("unshare"), "-rn", *beside_the_site, program, script]
        done = subprocess.run(
            command, cwd=work, env=environment, capture_output=True, encoding="utf-8"
        )
        return done.stdout, done.stderr

    return run_script


@pytest.mark.parametrize("instructions", ["INSTALL.md", "INSTALL_ZH.md"])
def test_a_bundle_names_the_folders_that_the_installer_uses(work, instructions):
    text = (work / "a/BUNDLE-INFO" / instructions).read_text(encoding="utf-8")
    rows = re.findall(r"(?m)^- ([a-z-]+): `(.*?)`(?:.*`(.*)`)?", text)
    named = [(host, user, project or user) for host, user, project in rows]
    assert named == [(host.id, host.user, host.project) for host in COMMON_HOSTS]
    assert "`DIR/skills/a`" in text
    assert "`DIR/skills-disabled`" in text


def test_each_choice_names_the_folder_that_the_installer_uses(shell, work, run, monkeypatch):
    choose = SHELLS[shell]["commands"].choose_folder
    choices = [choose(host, scope) for host in COMMON_HOSTS for scope in Scope]
    moved = {host.moved_by[0]: f"{work}/{host.id}" for host in HOSTS.values() if host.moved_by}
    set_home(monkeypatch, work.parent)
    for variables in (dict.fromkeys(moved, ""), moved):
        for name, value in variables.items():
            monkeypatch.setenv(name, value)
        output, _ = run(*(f'{choice}; echo "$dir"' for choice in choices), **variables)
        expected = [(host.user_folder(), work / host.project) for host in COMMON_HOSTS]
        assert output.splitlines() == [str(folder) for pair in expected for folder in pair]


@pytest.mark.parametrize(("language", "refusal"), [("en", "A different copy"), ("zh", "内容不同")])
def test_steps_repeat_and_lose_nothing(shell, sources, work, run, language, refusal):
    commands = SHELLS[shell]["commands"]
    install, disable, enable, uninstall = commands.steps(messages_in(language))
    bundle = sources.record("a")["bundle"]
    values = {
        "name": "a",
        "url": f"http://127.0.0.1:8000/{bundle['url']}",
        "sha256": bundle["digest"].removeprefix("sha256:"),
    }
    variables = [SHELLS[shell]["variable"].format(*pair) for pair in values.items()]
    variables.append(commands.choose_folder(HOSTS["claude-code"], Scope.PROJECT))
    edit = "Set-Content -LiteralPath {} x" if shell == "powershell" else "echo x > {}"
    edit = edit.format('"$dir/skills/a/notes"')
    files = {
        path.relative_to(work / "a").as_posix()
        for path in (work / "a").rglob("*")
        if path.is_file()
    }
    edited = files | {"notes"}
    on, off, older = "skills/a", "skills-disabled/a", "skills-disabled/a.older"
    story = [
        (install, 0, {on: files}),
        (install, 0, {on: files}),
        (disable, 0, {off: files}),
        (disable, 0, {off: files}),
        (install, 0, {on: files, off: files}),
        (enable, 0, {on: files}),
        (edit, 0, {on: edited}),
        (install, 1, {on: edited}),
        (disable, 0, {off: edited}),
        (install, 0, {on: files, off: edited}),
        (enable, 1, {on: files, off: edited}),
        (disable, 0, {off: files, older: edited}),
        (uninstall, 0, {}),
        (uninstall, 0, {}),
        (disable, 1, {}),
    ]
    report = f"{SHELLS[shell]['step']}\n{{}}"
    lines = (report.format(step, SHELLS[shell]["files"]) for step, _, _ in story)
    output, errors = run(*variables, *lines)
    states = [state_after(step, work / ".claude") for step in output.split("STEP ")[1:]]
    assert states == [(status, folders) for _, status, folders in story], errors
    assert (output + errors).count(refusal) == 2


def state_after(report, root):
    """Return whether a step failed, and the files of each copy of the skill."""
    copies = {}
    for file in re.findall("^FILE (.*)", report, re.MULTILINE):
        path = re.sub(r"\.older/[^/]+(/a)?", ".older", Path(file).relative_to(root).as_posix())
        place, name, rest = path.split("/", 2)
        copies.setdefault(f"{place}/{name}", set()).add(rest)
    return int(report[0] != "0"), copies
