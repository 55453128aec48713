"""Shell completion, with the Tab key in each real shell."""

import os
import select
import subprocess
import sys
from pathlib import Path

import pytest

SHELLS = {
    "bash": (["--norc", "-i"], 'eval "$(skillchop completion bash)"'),
    "zsh": (
        ["-f", "-i"],
        'autoload -U compinit; compinit -u -D; eval "$(skillchop completion zsh)"',
    ),
    "fish": (["--no-config", "-i"], "skillchop completion fish | source"),
}


@pytest.mark.only_on("linux")
@pytest.mark.parametrize("shell", SHELLS)
def test_tab_completes_commands_hosts_and_names(shell, lab, tides, peer):
    lab.publish("inventory")
    lab.install("inventory", "plugin:tides").ok()
    lab.cli("catalog", "add", "laboratory", lab.site).ok()
    options, setup = SHELLS[shell]
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    ours, theirs = os.openpty()
    with subprocess.Popen(
        [peer("setsid"), "--ctty", peer(shell), *options],
        stdin=theirs,
        stdout=theirs,
        stderr=theirs,
        env=os.environ | {"PATH": path, "TERM": "vt100"},
    ) as process:

        def type_and_expect(keys, expected):
            os.write(ours, f"{keys}\n".encode())
            shown = b""
            while expected not in shown:
                assert select.select([ours], [], [], 30)[0], shown
                shown += os.read(ours, 4096)

        try:
            type_and_expect(f"{setup}; printf 'is%s\\n' ready", b"isready")
            hosts = (
                "cla" if shell == "fish" else "codex,cla"
            )  # click's fish script cuts at a comma.
            type_and_expect(f"skillchop disa\t inv\t --host {hosts}\t", b"disabled inventory")
            type_and_expect("skillchop disable plugin:t\t", b"disabled plugin:tides")
            type_and_expect("skillchop enable plugin:\t", b"enabled plugin:tides")
            type_and_expect("skillchop outd\t --from labo\t", b"Up to date")
        finally:
            process.kill()
            os.close(ours)
            os.close(theirs)
