"""Which files of a skill are published, and which are refused."""

import json
import os
import re
import unicodedata

import pytest

from bundles import bundle, shipped
from skillchop import limits
from support import Sources, tree


def sparse(path, size):
    with open(path, "wb") as stream:
        stream.truncate(size)


DEFECTS = {
    "a link out of the skill, without git": (
        lambda f: (f / "x").symlink_to("../../catalog/skills.yaml"),
        "file.link",
        "x",
    ),
    "a pipe": (lambda f: os.mkfifo(f / "x"), "file.special", "x"),
    "a repository": (lambda f: (f / "x/.git").mkdir(parents=True), "file.nested-repository", "x"),
    "a colon": (lambda f: (f / "a:b").touch(), "file.name-unportable", "a:b"),
    "a device": (lambda f: (f / "nul.txt").touch(), "file.name-unportable", "nul.txt"),
    "a final dot": (lambda f: (f / "x.").touch(), "file.name-unportable", "x."),
    "a GBK name": (lambda f: (f / "\udcca\udcfd").touch(), "file.name-unportable", "\udcca\udcfd"),
    "letter case": (lambda f: [(f / n).touch() for n in ("X", "x")], "file.name-clash", "x"),
    "Unicode form": (
        lambda f: [(f / unicodedata.normalize(form, "é")).touch() for form in ("NFC", "NFD")],
        "file.name-clash",
        "é",
    ),
    "a huge file": (lambda f: sparse(f / "x", limits.FILE_BYTES + 1), "limit.file-size", "x"),
    "a huge skill": (
        lambda f: [sparse(f / n, limits.FILE_BYTES) for n in "xyz"],
        "limit.skill-size",
        "SKILL.md",
    ),
    "too many files": (
        lambda f: [(f / str(n)).touch() for n in range(limits.SKILL_FILES)],
        "limit.skill-files",
        "SKILL.md",
    ),
}


@pytest.mark.only_on("linux")  # Other systems cannot make most of these files.
@pytest.mark.parametrize("case", DEFECTS)
def test_a_file_that_cannot_be_published_is_named(sources, case):
    make, code, name = DEFECTS[case]
    make(sources.skill("a").parent)
    result = sources.run("validate", "--json")
    assert result.code == 1
    assert (code, f"skills/a/{name}", 1) in result.found
    assert sources.run("build").code == 1
    assert not sources.site.exists()


IN_GIT_OR_NOT = pytest.mark.parametrize("in_git", [True, False])
PRIVATE = "marker-of-private-bytes"
LITTER = [
    *("SKILL.md~", ".SKILL.md.swp", "scripts/.a.py.swo", "#SKILL.md#", "~$report.docx"),
    *(".~lock.data.csv#", ".ipynb_checkpoints/a.ipynb", "._a.py", "._.env", "__MACOSX/a.py"),
    *(".DS_Store", "docs/Desktop.ini", "a.pdf:Zone.Identifier", "Icon\r", "__pycache__/x.pyc"),
    *(".svn/entries", "skill.oms.sig", "BUNDLE-INFO/SHA256SUMS", "skillchop.lock"),
]


def assert_not_published(sources):
    assert not any(PRIVATE.encode() in data for data in tree(sources.site).values())


def left_out(sources, name="a"):
    [item] = sources.run("show", "skill", name, "--files", "--json").ok().data["items"]
    return {file["path"]: file["reason"] for file in item["left_out"]}


@pytest.mark.only_on("posix")
@IN_GIT_OR_NOT
def test_ignored_files_and_litter_never_reach_the_output(sources, in_git):
    names = ["notes.log", "private/a.md", ".env", "sub/local.txt", *LITTER]
    folder = sources.skill("a", files=dict.fromkeys(names, PRIVATE) | {"keep.log": ""}).parent
    (folder / ".#SKILL.md").symlink_to("ann@laptop.1234")  # A lock of Emacs.
    sources.write(".gitignore", "\ufeff*.log\r\n!keep.log\r\nprivate/\r\nodd\\\r\n.env\r\n")
    sources.write("skills/a/sub/.gitignore", "/local.txt")
    if in_git:
        sources.commit()
    assert shipped(sources) == ["SKILL.md", "keep.log", "sub/.gitignore"]
    assert sources.record("a")["powers"] == []
    assert sources.run("validate", "--json").found == []
    assert_not_published(sources)


@IN_GIT_OR_NOT
def test_some_names_are_litter_unless_git_tracks_them(sources, in_git):
    names = [".idea/a.xml", "a.txt.orig", "node_modules/x/y.js"]
    sources.skill("a", files=dict.fromkeys(names, ""))
    if in_git:
        sources.commit()
    assert set(shipped(sources)) == {"SKILL.md", *names * in_git}


@IN_GIT_OR_NOT
@pytest.mark.parametrize("name", [".env~", ".env.bak", "#.netrc#"])
def test_a_backup_of_a_credential_file_is_an_error_and_no_litter(sources, in_git, name):
    sources.skill("a", files={name: "KEY=value\n"})
    if in_git:
        sources.commit()
    result = sources.run("validate", "--json")
    assert (result.code, [path for _, path, _ in result.found]) == (1, [f"skills/a/{name}"])


@IN_GIT_OR_NOT
def test_dot_files_and_templates_ship(sources, in_git):
    names = [".env.example", ".gitattributes", "assets/.github/workflows/ci.yml", "out/.gitkeep"]
    names += ["templates/.gitignore", "templates/.gitlab-ci.yml", "templates/.vscode/tasks.json"]
    sources.skill("a", files=dict.fromkeys(names, ""))
    if in_git:
        sources.commit()
    assert set(shipped(sources)) == {"SKILL.md", *names}
    sources.run("verify").ok()


def test_only_tracked_and_staged_files_ship_and_one_warning_names_the_rest(sources):
    folder = sources.skill("a", files={"scripts/old.py": ""}).parent
    commit = sources.commit()
    for name in ("output/patients.csv", ".claude/settings.local.json", "scripts/new.py", "a~"):
        sources.write(f"skills/a/{name}", PRIVATE)
    (folder / "clone/.git").mkdir(parents=True)
    (folder / "outside").symlink_to("../../..")
    assert shipped(sources) == ["SKILL.md", "scripts/old.py"]
    assert_not_published(sources)
    assert sources.record("a")["source"]["commit"] == commit
    [warning] = sources.run("validate", "--json").ok().data["diagnostics"]
    assert warning["code"] == "file.untracked"
    assert warning["message"].endswith(
        ": .claude/settings.local.json, clone/, output/patients.csv, outside, scripts/new.py"
    )

    sources.git("add", "skills/a/scripts/new.py")
    sources.git("rm", "--cached", "skills/a/scripts/old.py")
    assert shipped(sources) == ["SKILL.md", "scripts/new.py"]
    assert sources.record("a")["source"]["commit"] is None


def test_a_skill_that_git_does_not_track_yet_ships_by_the_ignore_rules(sources):
    sources.skill("a")
    sources.write(".gitignore", "*.log\n")
    sources.commit()
    private = {"run.log": "", ".claude/settings.local.json": ""}
    sources.skill("b", files={"scripts/b.py": "", **private})
    assert shipped(sources, "b") == ["SKILL.md", "scripts/b.py"]
    assert sources.run("validate", "--json").found == []


def test_release_waits_until_each_untracked_file_is_committed_or_ignored(sources):
    sources.skill("a", version="1.0.0")
    sources.create_key()
    sources.commit()
    sources.write("skills/a/scripts/forgotten.py", "")
    assert "scripts/forgotten.py" in sources.run("release", "--yes").err
    sources.write(".gitignore", "forgotten.py")
    [released] = sources.run("release", "--yes", "--json").ok().data["releases"]
    assert released["changes"]["files_added"] == ["SKILL.md"]


def test_static_files_follow_the_same_rule(sources):
    sources.skill("a")
    for name in ("CNAME", ".gitignore"):
        sources.write(f"catalog/static/{name}", "")
    sources.commit()
    sources.write("catalog/static/patients.csv", PRIVATE)
    assert sources.run("build", "--json").ok().found == [("file.untracked", "catalog/static", 1)]
    assert [(sources.site / name).exists() for name in ("CNAME", ".gitignore")] == [True, False]
    assert_not_published(sources)


IGNORABLE = ["a.md", "evals/keep.md", "evals/x.json", "lib/tests/t.py", "tests/t.py"]
PATTERNS = {
    "[[:lower:][:digit:]].*": ["evals/keep.md"],
    "- evals／\n＊.py": ["a.md"],
    "*.{json, py}\n{a.md}": ["a.md", "evals/keep.md"],
    "skills/a/evals/\n/skills/a/lib\nskills/b/tests/": ["a.md", "tests/t.py"],
    "evals/\ntests/": ["a.md"],
    "/tests": ["a.md", "evals/keep.md", "evals/x.json", "lib/tests/t.py"],
    "evals/*\n!evals/keep.md\n**/t.py": ["a.md", "evals/keep.md"],
    "*.md\n# a comment\nodd\\": ["evals/x.json", "lib/tests/t.py", "tests/t.py"],
    "*\n!a.md": ["a.md"],
    "[z-a]\n[a-Z].py": ["a.md", "evals/keep.md", "evals/x.json"],
    "./evals/\n.\\lib\\\n  tests/\t": ["a.md"],
    'evals\\*\n!./evals/keep.md\nlib/  # not ready\n"tests/"\n  # a.md': ["a.md", "evals/keep.md"],
}


@pytest.mark.parametrize("patterns", PATTERNS)
@pytest.mark.parametrize("where", [".skillignore", "site.yaml"])
def test_patterns_leave_files_out(sources, patterns, where):
    sources.skill("a", files=dict.fromkeys(IGNORABLE, ""))
    if where == ".skillignore":
        sources.write("skills/a/.skillignore", "\ufeff" + patterns.replace("\n", "\r\n"))
    else:
        sources.settings(f"ignore: {json.dumps(patterns.splitlines())}\n")
    sources.commit()
    assert shipped(sources) == ["SKILL.md", *PATTERNS[patterns]]


def test_a_site_pattern_may_start_at_the_root_and_a_skill_may_overrule_it(sources):
    files = {"evals/x": "", "data/x": ""}
    sources.skill("evals", files=files)
    sources.skill("b", files=files | {".skillignore": "!evals/"})
    sources.settings("ignore: [evals/, skills/b/data/]\n")
    assert shipped(sources, "evals") == ["SKILL.md", "data/x"]
    assert shipped(sources, "b") == ["SKILL.md", "evals/x"]


def test_a_pattern_matches_a_name_that_macos_decomposed(sources):
    sources.skill("a", files={".skillignore": "r\u00e9sum\u00e9.md", "re\u0301sume\u0301.md": ""})
    assert shipped(sources) == ["SKILL.md"]


def test_a_skillignore_in_utf_16_is_refused_and_not_passed_over(sources):
    sources.skill("a", files={".skillignore": "evals/".encode("utf-16"), "evals/x": ""})
    found = sources.run("validate", "--json").found
    assert found == [("file.not-utf8", "skills/a/.skillignore", 1)]


def test_a_huge_skillignore_is_refused(sources):
    sources.skill("a", files={".skillignore": "evals/\n" * 10_000})
    found = sources.run("validate", "--json").found
    assert found == [("limit.file-size", "skills/a/.skillignore", 1)]


def test_show_lists_what_ships_and_why_the_rest_does_not(sources):
    names = ["ref.md", "evals/x", "tests/x", "run.log", "ref.md~"]
    sources.skill("a", files=dict.fromkeys(names, "") | {".skillignore": "evals/"})
    sources.settings("ignore: [tests/]\n")
    sources.write(".gitignore", "*.log")
    sources.commit()
    sources.write("skills/a/new.txt", "")
    assert left_out(sources) == {
        ".skillignore": "ours",
        "evals/": "ignored",
        "new.txt": "untracked",
        "ref.md~": "litter",
        "run.log": "git_ignored",
        "tests/": "ignored",
    }
    ships, rest = sources.run("show", "skill", "a", "--files").ok().out.split("left out")
    assert "ref.md" in ships
    assert re.search(r"evals/ +`evals/` in skills/a/\.skillignore", rest)
    assert sources.run("show", "tool", "a", "--files").code == 2


def test_a_tracked_file_is_published_though_a_pattern_matches_it(sources):
    sources.skill("a", files={"data/kept.csv": "", "data/local.csv": ""})
    sources.write(".gitignore", "data/\n")
    sources.commit()
    sources.git("add", "--force", "skills/a/data/kept.csv")
    assert shipped(sources) == ["SKILL.md", "data/kept.csv"]


def test_a_catalog_in_a_subfolder_obeys_the_repository_around_it(sources, cli):
    sources.write(".gitignore", "*.log\n")
    sources.write("sub/skills/a/SKILL.md", "---\nname: a\ndescription: d\n---\n")
    sources.write("sub/skills/a/x.log", "")
    sources.write("LICENSE", "of the repository")
    commit = sources.commit()
    cli("init", "--root", sources.root / "sub").ok()
    shown = cli("show", "skill", "a", "--from", sources.root / "sub", "--json").data["items"][0][
        "record"
    ]
    assert [file["path"] for file in shown["files"]] == ["SKILL.md"]
    assert (shown["source"]["path"], shown["source"]["commit"]) == ("sub/skills/a", commit)
    assert (
        bundle(Sources(sources.root / "sub", cli)).read("BUNDLE-INFO/LICENSE")
        == b"of the repository"
    )


@IN_GIT_OR_NOT
def test_a_skill_at_the_root_ships_its_own_dist_and_nothing_of_ours(
    sources, cli, monkeypatch, in_git
):
    sources.write("SKILL.md", "---\nname: a\ndescription: d\n---\n")
    sources.write(".github/workflows/skillchop.yml", "")
    if in_git:
        sources.git("init")
    sources.run("init").ok()
    sources.write("dist/cli.js", "")
    signer = sources.create_key()
    sources.build("--out", sources.root / "dist/other")
    monkeypatch.chdir(sources.root)
    where = "--from", "dist/other", "--signer", signer, "--host", "codex", "--scope", "project"
    cli("install", "a", *where, "--yes").ok()
    sources.build()
    if in_git:
        sources.commit()
    assert shipped(sources) == ["SKILL.md", "dist/cli.js"]
    assert {".agents/skills/a/", "skillchop.lock", "dist/other/"} <= left_out(sources).keys()
    assert "overlaps" in sources.run("build", "--out", sources.root / "public").err


def test_deleting_a_file_changes_a_skill_at_the_root(sources):
    sources.write("SKILL.md", "---\nname: a\ndescription: d\n---\n")
    own, other = sources.write("old.md", ""), sources.write("catalog/static/old.txt", "")
    sources.run("init").ok()
    first = sources.commit()

    def commit():
        sources.build()
        return sources.record("a")["source"]["commit"]

    other.unlink()
    sources.commit()
    assert commit() == first
    own.unlink()
    assert commit() is None
    assert sources.commit() == commit()


def test_a_nested_skill_stays_in_its_parent_unless_excluded_or_internal(sources):
    def nested(name, more=""):
        return f"---\nname: {name}\ndescription: d\n{more}---\n"

    files = {"kept/SKILL.md": nested("kept"), "out/SKILL.md": nested("out"), "out/x.txt": ""}
    sources.skill("a", files=files | {"in/SKILL.md": nested("in", "metadata: {internal: true}\n")})
    sources.write(
        "catalog/skills.yaml",
        "schema_version: 1\nskills: [skills/a, skills/a/kept]\nexclude: [skills/a/out/SKILL.md]\n",
    )
    assert shipped(sources) == ["SKILL.md", "kept/SKILL.md"]
    assert shipped(sources, "kept") == ["SKILL.md"]


@pytest.mark.only_on("posix")
def test_modes_come_from_a_shebang_and_from_git(sources):
    folder = sources.skill("a", files={"script": "#!/bin/sh\n", "tool": "", "data": ""}).parent
    sources.commit()
    sources.git("update-index", "--chmod=+x", "skills/a/tool")
    (folder / "data").chmod(0o755)
    modes = {
        entry.filename: entry.external_attr >> 16 & 0o777 for entry in bundle(sources).infolist()
    }
    assert [modes[name] for name in ("script", "tool", "data")] == [0o755, 0o755, 0o644]


def test_a_batch_file_that_git_gives_crlf_keeps_it_in_every_clone(sources, cli, tmp_path):
    sources.skill("a", files={"a.bat": "a\n", "b.CMD": "b\r\n", "c.sh": "c\r\n"})
    sources.write(".gitattributes", "* text eol=crlf")
    sources.commit()
    sources.git("clone", ".", tmp_path / "clone")
    for zipped in map(bundle, (sources, Sources(tmp_path / "clone", cli))):
        contents = [zipped.read(name) for name in ("a.bat", "b.CMD", "c.sh")]
        assert contents == [b"a\r\n", b"b\r\n", b"c\n"]


def test_the_nearest_licence_is_added_unless_the_skill_has_its_own(sources):
    sources.skill("a")
    sources.skill("b", files={"LICENSE.txt": "own"})
    sources.write("LICENSE", "far")
    sources.write("skills/LICENSE.md", "near")
    assert bundle(sources).read("BUNDLE-INFO/LICENSE") == b"near"
    assert "BUNDLE-INFO/LICENSE" not in bundle(sources, "b").namelist()


@pytest.mark.parametrize("rule", ["work/", "*"])
def test_a_catalog_in_an_ignored_folder_still_obeys_the_other_rules(sources, cli, rule):
    sources.write(".gitignore", f"{rule}\nsecret.txt\n")
    sources.commit()
    inner = Sources(sources.root / "work/catalog-copy", cli)
    inner.skill("a", files={"secret.txt": "", "kept.txt": ""})
    assert shipped(inner) == ["SKILL.md", "kept.txt"]


def test_a_submodule_that_was_never_fetched_is_no_empty_folder(sources):
    (sources.skill("a").parent / "lib").mkdir()
    sources.git("update-index", "--add", "--cacheinfo", f"160000,{sources.commit()},skills/a/lib")
    assert sources.run("validate", "--json").found == [
        ("file.nested-repository", "skills/a/lib", 1)
    ]


def test_an_internal_skill_with_a_typing_error_stays_out_of_its_parent(sources):
    sources.skill(
        "a", files={"in/SKILL.md": "---\nhint: [a] [b]\nmetadata:\n  internal: true\n---\n"}
    )
    assert shipped(sources) == ["SKILL.md"]


def test_histories_and_environments_of_a_new_skill_stay_out(sources):
    names = [".bash_history", ".Rhistory", ".RData", "a.pyc", "env/pyvenv.cfg", "env/lib/a.py"]
    sources.skill("a", files=dict.fromkeys(names, PRIVATE))
    assert shipped(sources) == ["SKILL.md"]


@pytest.mark.parametrize(
    ("path", "code"), [("a/.env", "secret.env-file"), ("b/SKILL.md", "skill.no-frontmatter")]
)
def test_the_files_are_listed_though_the_catalog_has_an_error(sources, path, code):
    sources.skill("a", files={".skillignore": "evals/", "evals/a.json": ""})
    sources.write(f"skills/{path}", "A=1")
    result = sources.run("show", "skill", "a", "b", "--files", "--json")
    assert (result.code, [found[0] for found in result.found]) == (1, [code])
    items = result.data["items"]
    assert path in [f"{item['id']}/{file['path']}" for item in items for file in item["files"]]
    assert [file["path"] for file in items[0]["left_out"]] == [".skillignore", "evals/"]
    assert "a would ship" in sources.run("show", "skill", "a", "--files").out


def test_a_skill_inside_two_others_is_one_warning(sources):
    sources.skill("a")
    for path in ("b", "b/c"):
        sources.write(
            f"skills/a/{path}/SKILL.md", f"---\nname: {path[-1]}\ndescription: d\n---\nDo it.\n"
        )
    sources.write("catalog/skills.yaml", "schema_version: 1\nskills: [skills/**/SKILL.md]")
    nested = [("skill.nested", f"skills/a/{path}/SKILL.md", 1) for path in ("b", "b/c")]
    assert sources.run("validate", "--json").found == nested


@pytest.mark.parametrize(("folder", "warnings"), [("workflow", 0), ("p2/skills/fresh", 1)])
def test_a_plain_document_named_like_a_skill_is_unlisted_only_among_skills(
    sources, folder, warnings
):
    sources.skill("a")
    sources.write(f"{folder}/SKILL.md", "# Notes")
    assert len(sources.run("validate", "--json").found) == warnings
