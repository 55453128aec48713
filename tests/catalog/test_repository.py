"""A catalog inside a git repository."""

import os
import shlex
import shutil

import pytest

from support import Sources


@pytest.mark.only_on("posix")
def test_git_never_sees_the_signing_key(sources, tmp_path, monkeypatch):
    sources.skill("a")
    sources.commit()
    log, wrapper = tmp_path / "environment.log", tmp_path / "bin/git"
    wrapper.parent.mkdir()
    wrapper.write_text(
        "#!/bin/sh\n"
        f'echo "${{SKILLCHOP_SIGNING_KEY-unset}} $HARMLESS" >> {shlex.quote(str(log))}\n'
        f'exec {shlex.quote(shutil.which("git"))} "$@"\n'
    )
    wrapper.chmod(0o755)
    monkeypatch.setenv("PATH", str(wrapper.parent), prepend=os.pathsep)
    monkeypatch.setenv("SKILLCHOP_SIGNING_KEY", "not for git")
    monkeypatch.setenv("HARMLESS", "kept")
    sources.run("validate").ok()
    assert set(log.read_text().splitlines()) == {"unset kept"}


@pytest.mark.parametrize(
    ("address", "codes"),
    [
        ("/lab/skills/a/ref.md", []),
        ("/lab/skills/a/gone.md", ["link.broken"]),
        ("/skills/a/ref.md", ["link.leaves-skill"]),
    ],
)
def test_a_link_with_a_leading_slash_starts_at_the_repository(tmp_path, cli, address, codes):
    repository = Sources(tmp_path / "repository", cli)
    lab = Sources(repository.root / "lab", cli)
    lab.skill("a", f"[more]({address})\n", files={"ref.md": "# More\n"})
    lab.write("catalog/home.md", "[more](/lab/skills/a/ref.md)\n")
    repository.commit()
    assert [code for code, _, _ in lab.run("validate", "--json").ok().found] == codes
