"""`new`, `validate FOLDER`, and the warnings for a skill that is not finished."""

import shlex
from pathlib import Path

import pytest
import yaml

from license_texts import MIT
from support import tree

REGISTRY = "catalog/skills.yaml"
BODY, DESCRIPTION = "skill.body-empty", "skill.description-placeholder"


def write(path, name, header="", body="Do it.\n", description="Does it."):
    file = Path(path, "SKILL.md")
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(f"---\nname: {name}\ndescription: {description}\n{header}---\n{body}", "utf-8")


def codes(result):
    return [code for code, *_ in result.found]


def test_a_new_skill_is_valid_and_warns_until_it_is_written(cli):
    printed = cli("new", "pdf-tools", "--in", "my skills").ok().out
    [command] = [line for line in printed.splitlines() if "skillchop validate" in line]
    result = cli(*shlex.split(command)[1:], "--json").ok()
    file = "my skills/pdf-tools/SKILL.md"
    assert result.found == [(DESCRIPTION, file, 3), (BODY, file, 5)]
    assert cli("validate", file, "--strict").code == 1


@pytest.mark.parametrize("name", ["a", "123", "null", "1e3"])
@pytest.mark.parametrize("text", ['Says: "yes" # {now}', "- 读取 PDF\\n", "true", "Two\nlines"])
def test_the_name_and_the_description_read_back_as_typed(cli, name, text):
    cli("new", name, "--description", text).ok()
    header = Path("skills", name, "SKILL.md").read_text("utf-8").split("---\n")[1]
    assert yaml.safe_load(header) == {"name": name, "description": text.replace("\n", " ")}
    assert codes(cli("validate", ".", "--json").ok()) == [BODY]


@pytest.mark.parametrize(
    "arguments",
    [
        *([name] for name in ["", "My Skill", "../b", "a/b", "con", "x" * 65, "技能"]),
        *([name] for name in ["taken", "former", "folder", "file"]),
        *(["b", "--description", text] for text in [" ", "x" * 1025, "a\x1b[0m", "\udcff"]),
    ],
)
@pytest.mark.parametrize("has_catalog", [False, True])
def test_what_cannot_be_used_changes_nothing(cli, arguments, has_catalog):
    write("skills/folder", "taken", "metadata:\n  aliases: former\n")
    Path("skills/file").write_text("mine")
    if has_catalog:
        cli("init").ok()
    before = tree(".")
    assert cli("new", *arguments, "--json").error == "invalid_input"
    assert tree(".") == before


@pytest.mark.parametrize("start", [".", "skills", "skills/a"])
@pytest.mark.parametrize("has_catalog", [False, True])
def test_it_goes_beside_the_others_from_anywhere_among_them(cli, monkeypatch, start, has_catalog):
    write("skills/a", "a")
    if has_catalog:
        cli("init").ok()
    top = Path.cwd()
    monkeypatch.chdir(start)
    data = cli("new", "b", "--json").ok().data
    assert (data["folder"], data["listed"]) == (str(top / "skills/b"), has_catalog)


@pytest.mark.parametrize(
    ("before", "added"),
    [
        ("skills:\n  - lib/*/SKILL.md\n", ""),
        ("skills:\n- lib/*\n", ""),
        ("skills:  # mine\n  - lib/a  # first\n\n\n", "  - lib/b/SKILL.md\n"),
        ("skills:\n  - lib/a", "\n  - lib/b/SKILL.md\n"),
        ("skills:\r\n- lib/a\r\n# end\nexclude: []\n\n", "- lib/b/SKILL.md\r\n"),
        ("skills: [lib/a]  # mine\n", '"lib/b/SKILL.md", '),
        ("skills: [\n  lib/a,  # mine\n]\n", '"lib/b/SKILL.md", '),
    ],
)
@pytest.mark.parametrize("mark", ["", "\ufeff"])
def test_the_registry_gains_only_what_it_lacks(sources, before, added, mark):
    write(sources.root / "lib/a", "a")
    before = f"{mark}schema_version: 1\n{before}"
    file = sources.write(REGISTRY, before)
    sources.run("new", "b").ok()
    after = file.read_bytes().decode()
    assert (added in after, after.replace(added, "")) == (True, before)
    assert sources.run("validate", "--json").ok().data["totals"]["skills"] == 2


@pytest.mark.parametrize("why", ["excludes it", "git ignores it"])
def test_a_skill_that_the_catalog_keeps_out_is_not_listed(sources, why):
    sources.skill("a")
    write(sources.root / "drafts/c", "c")
    if why == "excludes it":
        sources.write(REGISTRY, "schema_version: 1\nskills: [skills/a]\nexclude: [drafts]\n")
    else:
        sources.write(".gitignore", "drafts/\n")
    sources.commit()
    assert why in sources.run("new", "b", "--in", sources.root / "drafts").ok().out
    assert sources.run("validate", "--json").ok().data["totals"]["skills"] == 1


@pytest.mark.parametrize(
    ("target", "checked"),
    [
        (".", ["a", "a/inner"]),
        ("skills/a", ["a", "a/inner"]),
        ("skills/a/SKILL.md", ["a"]),
        ("skills/own", ["own"]),
    ],
)
@pytest.mark.parametrize("in_git", [False, True])
def test_a_folder_needs_no_catalog(sources, cli, monkeypatch, target, checked, in_git):
    monkeypatch.chdir(sources.root)
    write("skills/a", "a")
    write("skills/a/inner", "inner")
    write("skills/own", "own", "metadata:\n  internal: true\n")
    write("tests/fixtures/bad", "Bad")
    if in_git:
        sources.commit()
    before = tree(".")
    result = cli("validate", target, "--json").ok()
    assert result.data["checked"] == [f"skills/{name}/SKILL.md" for name in checked]
    assert codes(result) == ["skill.nested"] * ("a" in checked)
    assert tree(".") == before


def test_only_the_named_skill_is_reported_and_its_neighbours_count(cli):
    write("skills/report-writer", "report-writer", body="[gone](gone.md)")
    write("skills/bad", "Bad")
    write(
        "skills/a", "a", "metadata:\n  requires: report-writer\n", "[x](../report-writer/SKILL.md)"
    )
    assert cli("validate", "skills/a", "--json").ok().found == []
    result = cli("validate", "skills/bad", "--json")
    assert (result.code, result.found) == (1, [("skill.name-invalid", "skills/bad/SKILL.md", 2)])


def test_what_is_no_skill_is_said_so(cli):
    Path("notes.md").write_text("mine")
    assert cli("validate", ".", "--json").error == "not_found"
    assert cli("validate", "notes.md", "--json").error == "invalid_input"
    assert "`skillchop validate .`" in cli("validate", "--json").hint


def test_inside_a_catalog_its_settings_and_names_count(sources, cli):
    sources.skill("a", "", files={"evals/.env": "KEY=" + "k" * 30})
    sources.skill("B")
    folder = sources.root / "skills/a"
    assert cli("validate", folder).code == 1
    waivers = [f"{{code: {BODY}, path: skills/{name}/SKILL.md, reason: ok}}" for name in "ab"]
    sources.settings(f"ignore: [evals/]\nallow: [{', '.join(waivers)}]\n")
    assert cli("validate", folder, "--json").ok().found == []
    write(sources.root / "more/a", "a")
    result = cli("validate", sources.root / "more", "--json")
    assert sorted(codes(result)) == ["registry.unlisted-skill", "skill.name-repeated"]
    assert cli("validate", sources.root, "--json").found == sources.run("validate", "--json").found


@pytest.mark.parametrize(
    ("description", "warns"),
    [
        ("TODO", True),
        ('"[TODO: Complete and informative explanation]"', True),
        ("Replace with description of the skill and when Claude should use it.", True),
        ("A brief description of what this skill does", True),
        ('"{{description}}"', True),
        ("...", True),
        ("待补充", True),
        ("TODO list manager", False),
        ("Placeholder images for mock-ups", False),
        ("Description writer for pull requests", False),
        ("性能分析", False),
    ],
)
def test_a_placeholder_description(cli, description, warns):
    write("a", "a", description=description)
    assert codes(cli("validate", "a", "--json").ok()) == [DESCRIPTION] * warns


@pytest.mark.parametrize(
    ("body", "warns"),
    [
        ("", True),
        ("# A\r\n\r\n## Steps\r\nTBD\n", True),
        ("# A\nGo.", False),
        ("TODO comments are to be listed.", False),
        ("```sh\n# a comment\n```", False),
    ],
)
def test_an_empty_body(sources, body, warns):
    sources.skill("a", body)
    assert codes(sources.run("validate", "--json").ok()) == [BODY] * warns


@pytest.mark.parametrize(
    ("header", "line"),
    [
        ("metadata:\n  requires: report-writter", 5),
        ("metadata:\n  requires: Report_Writer", 5),
        ("requires: report-writer", 4),
        ("depends_on: [report-writer]", 4),
        ("metdata:\n  requires: report-writer", 5),
        ("metadata:\n  requries: anything", 5),
        ("metadata:\n  Requires: report-writer", 5),
        ("metadata:\n  requires:\n    skill: report-writer", 6),
        ("metadata:\n  requires:\n    skills: report-writer\n    bins: [git]", None),
        ("requires: report-writer\nmetadata:\n  requires: report-writer", None),
        ("requires: python3\ndependencies: [numpy]\nmetadata:\n  required: true", None),
    ],
)
def test_a_mistyped_requirement(cli, header, line):
    write("skills/report-writer", "report-writer")
    write("skills/a", "a", f"{header}\n")
    expected = [("skill.requires-mistyped", "skills/a/SKILL.md", line)] if line else []
    assert cli("validate", "skills/a", "--json").ok().found == expected


def test_an_imported_plugin_that_is_checked_alone_gets_no_licence_of_the_catalog(sources):
    folder = sources.plugin("tides", license="Apache-2.0")
    sources.write("LICENSE", MIT)
    conflict = ("skill.license-conflict",)
    assert [found[:1] for found in sources.cli("validate", folder, "--json").found] == [conflict]
    entry = f"{{kind: folder, address: ../far, path: ., fingerprint: 'sha256:{'0a' * 32}'}}"
    sources.write(
        "catalog/imports.yaml", f"schema_version: 1\nimports: {{'plugin:tides': {entry}}}"
    )
    assert sources.cli("validate", folder, "--json").found == []
