"""Whatever happens to a build, the root in place has all its files, and the next build works."""

import errno
import itertools
import os
import re
import shutil
import signal
import subprocess
import sys
import threading

import pytest

from skillchop import limits
from skillchop.fs.files import locked
from skillchop.model.layout import SIGNED_ROOT
from support import tree

if sys.platform != "win32":
    import resource

# Runs the command line, and kills it before it first renames or deletes a file with this ending.
DYING = """
import os, signal, sys
from skillchop.cli import main
def hook(event, arguments):
    if event in ("os.rename", "os.remove") and str(arguments[0]).endswith(sys.argv[1]):
        os.kill(os.getpid(), signal.SIGKILL)
sys.addaudithook(hook)
main(sys.argv[2:])
"""


@pytest.fixture
def two_builds(sources, tmp_path, monkeypatch):
    """The old site, which is in place, and the one that the sources now give."""
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "1")
    sources.skill("a", "Old.")
    sources.build()
    shutil.copytree(sources.site.parent, tmp_path / "old")
    sources.skill("a", "New.")
    sources.build("--out", tmp_path / "new")
    return tree(sources.site), tree(tmp_path / "new")


def assert_serves_one_of(site, builds):
    """The root is one build's, with every file of it; all that it names by hash is unchanged."""
    served = tree(site)
    [build] = [build for build in builds if build[SIGNED_ROOT] == served[SIGNED_ROOT]]
    assert build.keys() <= served.keys()
    assert all(served[path] == build[path] for path in build if re.search("[0-9a-f]{16}", path))
    assert all(any(other.get(path) == served[path] for other in builds) for path in served)


@pytest.mark.only_on("posix")
def test_a_server_finds_a_whole_site_at_every_step(sources, two_builds, monkeypatch, tmp_path):
    sources.site.chmod(0o2750)
    before, steps = sources.site.stat(), []

    def watched(change):
        def run(*arguments, **options):
            change(*arguments, **options)
            if threading.current_thread() is not threading.main_thread():
                return  # It is the cache that is being written.
            assert_serves_one_of(sources.site, two_builds)
            steps.append(shutil.copytree(sources.site.parent, tmp_path / f"step{len(steps)}"))

        return run

    with monkeypatch.context() as patch:
        for name in ("rename", "replace", "unlink"):
            patch.setattr(os, name, watched(getattr(os, name)))
        sources.build()
    after = sources.site.stat()
    assert (after.st_ino, after.st_mode) == (before.st_ino, before.st_mode)
    assert len(steps) > 15
    for step in steps[::2]:  # Each is what a kill at that moment would have left.
        sources.build("--out", step / "site")
        assert tree(step / "site") == two_builds[1]


@pytest.mark.parametrize("fault", [KeyboardInterrupt(), OSError(errno.ENOSPC, "No space left")])
def test_a_build_that_fails_at_any_rename_leaves_one_build(
    sources, two_builds, tmp_path, monkeypatch, fault
):
    def failing(rename, calls, step):
        def run(*paths):
            if str(paths[1]).startswith(str(sources.site)) and next(calls) == step:
                raise fault
            rename(*paths)

        return run

    outcomes = []
    for step in itertools.count(0, 2):
        shutil.rmtree(sources.site.parent)
        shutil.copytree(tmp_path / "old", sources.site.parent)
        with monkeypatch.context() as patch:
            calls = itertools.count(-1)  # The first only asks whether a rename can reach the site.
            for name in ("rename", "replace"):
                patch.setattr(os, name, failing(getattr(os, name), calls, step))
            if sources.run("build").code == 0:
                break
        outcomes.append(two_builds.index(tree(sources.site)))
    assert set(outcomes) == {0, 1}


@pytest.mark.only_on("posix")
@pytest.mark.parametrize("ending", [".zip", "index.sigstore.json"])
def test_a_killed_build_leaves_a_site_and_no_obstacle(sources, two_builds, ending):
    command = [sys.executable, "-c", DYING, ending, "build", "--root", sources.root]
    assert subprocess.run(command).returncode == -signal.SIGKILL
    assert_serves_one_of(sources.site, two_builds)
    sources.skill("a", "Old.")
    sources.build()
    assert tree(sources.site) == two_builds[0]


@pytest.mark.only_on("posix")
def test_a_write_that_fails_halfway_leaves_the_last_site(sources, two_builds):
    def limit():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))

    done = subprocess.run(
        ["skillchop", "build"], cwd=sources.root, preexec_fn=limit, capture_output=True, text=True
    )
    assert (done.returncode, os.strerror(errno.EFBIG) in done.stderr) == (1, True)
    assert tree(sources.site) == two_builds[0]
    sources.build()
    assert tree(sources.site) == two_builds[1]


def test_builds_at_once_take_turns(sources, two_builds):
    builds = [subprocess.Popen(["skillchop", "build"], cwd=sources.root) for _ in range(3)]
    assert [build.wait() for build in builds] == [0, 0, 0]
    assert tree(sources.site) == two_builds[1]


@pytest.mark.real_workers(document_seconds=5)
def test_a_document_that_takes_for_ever_is_an_error_that_names_it(sources, two_builds):
    # An HTML parser looks through every open element at each new one.
    sources.skill("a", "`slow.md`", files={"slow.md": "<div>" * 190_000 + "</div>" * 190_000})
    sources.skill("B")
    assert {found[:2] for found in sources.run("build", "--json").found} == {
        ("limit.document-time", "skills/a/slow.md"),
        ("skill.name-invalid", "skills/B/SKILL.md"),
    }
    assert tree(sources.site) == two_builds[0]


HUGE = {
    "a file": ("skills/a/x", None, "limit.skill-size"),
    "a document": ("skills/a/SKILL.md", b"x" * 50 * limits.MIB, "limit.document-size"),
    "deep YAML": ("catalog/site.yaml", b"- " * 4_000_000, "limit.yaml-depth"),
    "wide YAML": ("catalog/site.yaml", b"[" + b"a," * 8_000_000 + b"]", "limit.yaml-size"),
    "deep JSON": ("catalog/releases/a.json", b"[" * 8_000_000, "release.invalid"),
}


@pytest.mark.only_on("linux")
@pytest.mark.parametrize("case", HUGE)
def test_input_past_a_limit_is_refused_within_one_gib(sources, case):
    path, content, code = HUGE[case]
    sources.skill("a")
    with open(sources.write(path, content or b""), "ab") as stream:
        stream.truncate(len(content) if content else 8 * 1024 * limits.MIB)
    done = subprocess.run(
        ["skillchop", "build"],
        cwd=sources.root,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (1024 * limits.MIB,) * 2),
        capture_output=True,
        text=True,
    )
    assert (done.returncode, code in done.stderr) == (1, True), done.stderr


def test_a_build_that_waits_too_long_for_another_gives_up(sources, two_builds, monkeypatch):
    monkeypatch.setattr(limits, "LOCK_SECONDS", 0)
    with locked(sources.site.parent / ".site.skillchop/lock"):
        assert sources.run("build", "--json").error == "deadline_exceeded"
    assert tree(sources.site) == two_builds[0]


def test_a_static_file_may_become_a_folder_and_back(sources):
    sources.skill("a")
    for path in ("x", "x", "x/y", "x/y", "x"):
        shutil.rmtree(sources.root / "catalog/static", ignore_errors=True)
        sources.write(f"catalog/static/{path}", "text")
        sources.build()
        sources.run("verify").ok()


def test_nothing_that_left_the_site_stays_beside_it(sources):
    for text in ("Withdrawn.", "Withdrawn.", "Kept."):
        sources.skill("a", text)
        sources.build()
    assert not any(b"Withdrawn." in data for data in tree(sources.site.parent).values())


@pytest.mark.parametrize(
    "litter",
    [".DS_Store", "en/Thumbs.db", "api/._v1", "index.html~", ".git/HEAD", "lost+found/#12"],
)
def test_litter_blocks_neither_build_nor_verify_and_stays(sources, two_builds, litter):
    sources.write(f"dist/site/{litter}", "litter")
    sources.build()
    assert tree(sources.site) == two_builds[1] | {litter: b"litter"}
    assert litter.partition("/")[0] in sources.run("verify").ok().out


def test_litter_keeps_no_withdrawn_folder_alive(sources):
    sources.skill("a")
    sources.skill("secret")
    sources.build()
    sources.write("dist/site/bundles/secret/.DS_Store", "")
    shutil.rmtree(sources.root / "skills/secret")
    sources.build()
    assert not (sources.site / "bundles/secret").exists()


def test_litter_in_an_installed_skill_does_not_fail_verify(sources, cli, home):
    sources.skill("a")
    trust = "--signer", sources.build()
    cli("install", "a", "--from", sources.site, "--host", "codex", "--yes", *trust).ok()
    for name in (".DS_Store", "._SKILL.md", "BUNDLE-INFO/Thumbs.db"):
        (home / ".agents/skills/a" / name).touch()
    cli("verify", home / ".agents/skills/a", *trust).ok()
    (home / ".agents/skills/a/extra.py").touch()
    result = cli("verify", home / ".agents/skills/a", *trust, "--json")
    assert result.found == [("verify.file-added", "extra.py", 1)]


def test_a_site_too_large_for_github_pages_is_a_warning(sources, two_builds, monkeypatch):
    size = sum(map(len, two_builds[1].values()))
    for limit, expected in ((size - 1, ["limit.site-size"]), (size, [])):
        monkeypatch.setattr(limits, "SITE_BYTES", limit)
        for _ in ("changed", "unchanged"):
            assert [code for code, *_ in sources.run("build", "--json").ok().found] == expected
