"""`release` with names, a note and `--bump`, and `diff`."""

import json
import subprocess
import zipfile

import pytest

from skillchop.publish.bump import next_version
from support import tree


def labels(result):
    return [(release["name"], release["label"]) for release in result.data["releases"]]


def test_only_the_named_are_released_whatever_state_the_others_are_in(shop):
    shop.skill("b", version="1")
    shop.skill("c", version="1")
    shop.commit()
    shop.skill("a", "Uncommitted.\n", version="1.0.0")
    shop.write("skills/broken/SKILL.md", "No header.")
    for name in "bc":
        assert labels(shop.run("release", name, "--yes", "--json").ok()) == [(name, "1")]
    assert "nothing to release: b" in shop.run("release", "b").ok().out
    assert shop.run("release", "d", "--json").error == "not_found"
    assert shop.run("release", "broken", "--json").found[0][0] == "skill.no-frontmatter"
    assert "not committed: skills/a/SKILL.md" in shop.run("release", "a", "--bump", "patch").err


def test_a_note_is_signed_and_shown_as_text(shop):
    shop.skill("b")
    shop.release("-m", "Faster.\r\n<script>x</script>")
    shop.publish()
    assert "Faster.\n&lt;script&gt;x" in shop.page("b", "zh")
    [file] = (shop.root / "catalog/releases/b").glob("*.json")
    file.write_text(file.read_text().replace("Faster", "Slower"))
    assert shop.run("build", "--json").found[0][0] == "release.invalid"


@pytest.mark.parametrize("note", ["x" * 4001, "ghp_" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7bC0eF3hJ6"])
def test_a_note_that_must_not_be_published_is_refused(shop, note):
    assert shop.run("release", "-m", note, "--json").error == "invalid_input"


@pytest.mark.parametrize(
    ("current", "released", "expected"),
    [
        ("1.2.3", [], ("1.2.4", "1.3.0", "2.0.0")),
        ("v1.9", [], ("v1.9.1", "v1.10.0", "v2.0.0")),
        ("3", ["x"], ("3.0.1", "3.1.0", "4.0.0")),
        ("1.1.0-draft", ["1.0.0"], ("1.1.0", "1.1.0", "2.0.0")),
        ("1.0.0+build", [], ("1.0.1", "1.1.0", "2.0.0")),
        ("1.0.0", ["1.0.0", "1.10.0", "1.9.0"], ("1.10.1", "1.11.0", "2.0.0")),
        (None, [], ("0.0.1", "0.1.0", "1.0.0")),
        ("spring", [], (None, None, None)),
    ],
)
def test_the_next_version(current, released, expected):
    parts = "patch", "minor", "major"
    assert tuple(next_version(current, released, part) for part in parts) == expected


@pytest.mark.only_on("posix")
@pytest.mark.parametrize("style", ["{}", "\ufeff{}", "crlf"])
def test_bump_changes_the_version_alone_and_commits_it(shop, style):
    headers = [
        ("version: 1.0.0  # was 1.0.0\n", "version: 1.1.0  # was 1.0.0\n"),
        ("x-version: 1.0\n'version': \"1.0\"\n", "x-version: 1.0\n'version': \"1.1.0\"\n"),
        ("version: 7\nmetadata:\n  version: '7'\n", "version: 7\nmetadata:\n  version: '7.1.0'\n"),
        ("metadata: {min: 2, version: 2}\n", "metadata: {min: 2, version: 2.1.0}\n"),
        ("version:\n  1.0.0\n", "version:\n  1.1.0\n"),
        ("", "metadata:\n  version: 0.1.0\n"),
        ("metadata:\n    by: me\n", "metadata:\n    version: 0.1.0\n    by: me\n"),
        ("metadata: {by: me}\n", "metadata: {version: 0.1.0, by: me}\n"),
    ]

    def text(name, header):
        plain = f"---\nname: {name}\ndescription: 1.0.0\n{header}---\nversion: 1.0.0"
        return (plain.replace("\n", "\r\n") if style == "crlf" else style.format(plain)).encode()

    skills = {f"s{number}": pair for number, pair in enumerate(headers)}
    for name, (old, _) in skills.items():
        shop.write(f"skills/{name}/SKILL.md", text(name, old))
    shop.commit()
    shop.write("staged.txt", "")
    shop.git("add", "staged.txt")
    shop.write(".git/hooks/pre-commit", "#!/bin/sh\nexit 1\n").chmod(0o755)
    before = tree(shop.root / "skills")
    assert shop.run("release", *skills, "--bump", "minor").code == 3
    assert tree(shop.root / "skills") == before
    shop.run("release", *skills, "--bump", "minor", "--yes").ok()
    for name, (_, new) in skills.items():
        assert (shop.root / f"skills/{name}/SKILL.md").read_bytes() == text(name, new)
    assert shop.git("status", "--porcelain", "--untracked-files=no") == "A  staged.txt\n"
    shop.build()
    assert shop.record("s0")["source"]["commit"] == shop.git("rev-parse", "HEAD").strip()


def test_without_names_bump_raises_only_the_versions_that_are_taken(shop):
    shop.skill("a", "Second.\n", version="1.0.0")
    shop.skill("b", version="1.0.0")
    assert labels(shop.release("--bump", "patch")) == [("a", "1.0.1"), ("b", "1.0.0")]


def test_a_commit_that_fails_leaves_the_version_as_it_was(shop):
    shop.skill("a", "Second.\n", version="1.0.0")
    shop.commit()
    shop.write(".git/index.lock", "")
    before = tree(shop.root / "skills"), tree(shop.root / "catalog")
    assert shop.run("release", "--bump", "patch", "--yes").code == 1
    assert (tree(shop.root / "skills"), tree(shop.root / "catalog")) == before


def test_going_back_to_an_older_release_needs_a_new_version(shop):
    shop.skill("a", "Second.\n", version="1.1.0")
    shop.release()
    shop.skill("a", "First.\n", version="1.0.0")
    shop.commit()
    assert shop.run("release", "--json").found[0][0] == "release.version-taken"
    assert labels(shop.release("--bump", "patch")) == [("a", "1.1.1")]


def test_diff_shows_all_that_waits_with_powers_first(shop):
    assert shop.run("diff").ok().out == "nothing waits for a release\n"
    base = shop.commit()
    shop.skill("a", "Second.\n", version="1.1.0")
    shop.skill("z", version="1", header="allowed-tools: Bash\n")
    shop.write("skills/broken/SKILL.md", "No header.")
    lines = shop.run("diff").ok().out.splitlines()
    assert lines[:6] == [
        "Powers:",
        "  z gains allowed_tool: Bash, at SKILL.md:4",
        "Changes in 2 skills:",
        "  z: nothing -> 1 (unreleased): SKILL.md",
        "  a: 1.0.0 -> 1.1.0 (unreleased): SKILL.md",
        "with errors, which `skillchop validate` lists: broken",
    ]
    assert "+Second." in lines

    def changed(*arguments):
        items = shop.run("diff", *arguments, "--json").ok().data["items"]
        return [(item["name"], item["from"], item["to"]) for item in items]

    shop.release("a", "z")
    assert changed() == []
    assert changed("--base", base) == [("z", "nothing", "1"), ("a", "1.0.0", "1.1.0")]
    shop.yank("a@1.1.0")
    assert changed("--base", "HEAD~") == [("a", "1.1.0", "1.0.0")]
    assert shop.run("diff", "--base", "nowhere", "--json").error == "not_found"


@pytest.mark.only_on("posix")
@pytest.mark.parametrize("where", ["checkout", "site"])
def test_git_applies_the_patch(shop, cli, tmp_path, where):
    files = {
        "loses its last line end": ("a\n", "a"),
        "gains one.txt": ("a", "a\nb\n"),
        "中文.md": ("一\n\n", "二\n\n"),
        "crlf.txt": ("a\r\n-- b\r\n", "a\r\n++ c\r\n"),
        "control.txt": ("a\n", "a\x1b[2J\x0c\u2028b\n"),
        "latin-1.txt": (b"\xe9\n", b"\xe8\n"),
        "picture.bin": (b"\0\1", bytes(range(256))),
        "emptied": ("a\n", ""),
        "new-and-empty": (None, ""),
        "new.sh": (None, "#!/bin/sh\n"),
        "gone.txt": ("a\n", None),
        "gone.bin": (b"\0", None),
        "mode": ("same\n", "same\n"),
    }
    for side in (0, 1):
        shop.skill("b", version=side + 1)
        for name, contents in files.items():
            path = shop.write(f"skills/b/{name}", contents[side] or "")
            if contents[side] is None:
                path.unlink()
        (shop.root / "skills/b/mode").chmod((0o644, 0o755)[side])
        shop.release()
    [first] = (shop.root / "catalog/releases/b").glob("b-1.*.zip")
    with zipfile.ZipFile(first) as zipped:
        own = (name for name in zipped.namelist() if name in files or name == "SKILL.md")
        zipped.extractall(tmp_path / "copy", own)
    shop.build()
    source = {"checkout": [shop.root], "site": [shop.site, "--signer", shop.signer]}[where]
    patch = cli("diff", "b", "1", "2", "--from", *source).ok().out
    assert "\x1b" not in patch
    subprocess.run(["git", "apply"], input=patch.encode(), cwd=tmp_path / "copy", check=True)
    assert tree(tmp_path / "copy") == tree(shop.root / "skills/b")
    assert (tmp_path / "copy/mode").stat().st_mode & 0o100
    diffs = json.loads(cli("diff", "b", "1", "2", "--from", *source, "--json").out)["data"]["diffs"]
    assert diffs["gone.txt"] == "--- a/gone.txt\n+++ /dev/null\n@@ -1 +0,0 @@\n-a\n"


def test_bump_says_what_it_commits_and_invents_no_author(shop):
    shop.skill("a", "Second.\n", version="1.0.0")
    head = shop.commit()
    planned = shop.run("release", "--bump", "patch", "--dry-run").ok().out
    assert 'as Test <test@example.org>, without git hooks: "Raise a to 1.0.1"' in planned
    shop.git("config", "--remove-section", "user")
    shop.git("config", "user.useConfigOnly", "true")
    refused = shop.run("release", "--bump", "patch", "--yes")
    assert (refused.code, "user.email" in refused.err) == (1, True)
    assert (shop.git("rev-parse", "HEAD").strip(), shop.git("status", "--porcelain")) == (head, "")


def test_a_release_that_needs_an_unreleased_skill_says_so(shop):
    shop.settings("publish: released\n")
    shop.skill("b")
    shop.skill("c", header="metadata: {requires: a b git}\n")
    shop.commit()
    assert shop.run("release", "b", "c", "--dry-run", "--json").ok().found == []
    [warning] = shop.release("c").data["diagnostics"]
    assert warning["hint"] == "run `skillchop release b` too"


def test_bump_gives_a_first_version_to_what_is_edited_or_named(shop):
    shop.skill("edited")
    shop.skill("unchanged")
    shop.release()
    shop.skill("edited", "Second.\n")
    shop.skill("new")
    shop.skill("raised", version="3.0.0")
    shop.commit()
    planned = shop.run("release", "--bump", "minor", "--dry-run").ok().out
    assert "release raised 3.0.0 (1 file changed)\n  keeps its version" in planned
    expected = [("edited", "0.1.0"), ("new", "0.1.0"), ("raised", "3.0.0")]
    assert labels(shop.release("--bump", "minor")) == expected
    assert labels(shop.release("unchanged", "--bump", "major")) == [("unchanged", "1.0.0")]
    shop.publish()


@pytest.mark.parametrize("names", [["a"], []])
def test_bump_says_why_it_leaves_an_unchanged_skill(shop, names):
    told = shop.run("release", *names, "--bump", "patch", "--yes").ok().out
    assert "--bump raises a version only for a change" in told
    data = shop.release(*names, "--bump", "patch").data
    assert (data["releases"], data["unchanged"]) == ([], names)
