"""The commands in Windows' hints, run in a real PowerShell 7."""

import json
import subprocess
import sys

import pytest

from skillchop.fs import shell

WORDS = [
    *("plain", "@kit", "a@1.0", "a,b", r"C:\My skills\site", "C:\\top\\", r"\\server\share"),
    *("$(echo no)", "a;b&c|d", "it's", "it’s $x", 'say "no"', "“no”", "`n", "%PATH%", "技能", ""),
]


@pytest.fixture(autouse=True)
def _on_windows(monkeypatch):
    monkeypatch.setattr(shell, "_ON_WINDOWS", True)


def test_powershell_gets_each_word_and_file_as_it_is(peer, tmp_path):
    (key := tmp_path / "my [key].pem").write_text("secret")

    def printing(value):
        return "& " + shell.join([sys.executable, "-c", f"import json, os, sys; print({value})"])

    lines = [
        f"{printing('json.dumps(sys.argv[1:])')} {shell.join(WORDS)}",
        shell.with_input(printing("input()"), str(key)),
        shell.set_from_file("KEY", str(key)),
        shell.in_turn(printing("os.environ['KEY']"), printing("2")),
        shell.in_turn(printing("sys.exit(1)"), printing("3")),
    ]
    (script := tmp_path / "hints.ps1").write_text("\n".join(lines), "utf-8")
    command = [peer("powershell/bin/pwsh"), "-NoProfile", "-File", script]
    words, *rest = subprocess.run(command, capture_output=True, text=True).stdout.splitlines()
    assert (json.loads(words), rest) == (WORDS, ["secret", "secret", "2"])


def test_a_usual_path_gets_the_quotes_that_every_windows_shell_takes():
    assert shell.join(["--from", r"C:\My skills", "@kit"]) == r'--from "C:\My skills" "@kit"'
