"""Files that a skill's text needs and its bundle lacks, and hosts that will not take it."""

import os

import pytest

from skillchop.catalog.skills.mentions import without_comments

ENTRY = "skills/a/SKILL.md"
LACKS = "org.skillchop/lacks"


@pytest.fixture
def monorepo(sources):
    sources.skill("other", files={"x.md": ""})
    sources.skill("a", files={"references/ports.md": "# Ports", "scripts/own.py": ""})
    for path in ("scripts/b.py", "shared/rules.md", "src/index.ts", ".github/ci.yml"):
        sources.write(path, "")
    return sources


def record(sources):
    return sources.run("show", "skill", "a", "--json").ok().data["items"][0]["record"]


@pytest.mark.parametrize(
    ("text", "lacking"),
    [
        ("Run `{}`.", "${CLAUDE_PLUGIN_ROOT}/scripts/a.py"),
        ('bash "{}"', "$CLAUDE_PLUGIN_ROOT/bin/setup"),
        ("Run {}.", "${CLAUDE_PLUGIN_ROOT}/scripts/own.py"),
        ("Read `{}`.", "../../shared/rules.md"),
        ("请先阅读{}再开始", "../../shared/rules.md"),
        ("```\npython {} --all\n```", "scripts/b.py"),
        ("运行{}即可", "scripts/b.py"),
        ("See {}.", "skills/other/x.md"),
        ("`{}`", "~/.claude/skills/other/x"),
        ("`{}`", "$HOME/.codex/skills/unlisted/run.sh"),
        ("`{}`", ".claude/skills/other/x.md"),
        ("`{}`", "{baseDir}/../../shared/rules.md"),
        ("`{}`", "${CLAUDE_SKILL_DIR}/gone.py"),
        ("`{}`", "references/Ports.md"),
    ],
)
def test_a_path_that_the_bundle_lacks_is_a_warning_and_in_the_record(monorepo, text, lacking):
    monorepo.skill("a", text.format(lacking))
    result = monorepo.run("validate", "--strict", "--json")
    assert (result.code, [found[:2] for found in result.found]) == (
        1,
        [("text.file-missing", ENTRY)],
    )
    shown = record(monorepo)
    assert shown["extensions"][LACKS] == [lacking]
    assert not any(script["exists"] for script in shown["documented_scripts"])


@pytest.mark.parametrize(
    "text",
    [
        "[ports]({baseDir}/references/ports.md)",
        "[ports](${CLAUDE_SKILL_DIR}/references/ports.md#top)",
        "python {baseDir}/scripts/own.py > {baseDir}/out/report.json",
        "`skills/a/scripts/own.py` or ~/.claude/skills/a/scripts/own.py",
        "Edit your `src/index.ts`, `.github/ci.yml` and `docs/plan.md`; import '../lib/db.js'",
        "Create ~/.claude/skills/my-skill/SKILL.md or ~/.claude/skills/<name>/SKILL.md",
        "[text](url) ![alt](path/to/image.png) [x]({{link}})",
        "https://example.org/scripts/b.py and /opt/scripts/b.py; cd ../..",
        "See `../other/SKILL.md`.",
        "[Runbook](internal-wiki/runbook)",
        "List your skills in `catalog/skills.yaml`.",
    ],
)
def test_a_path_that_works_or_is_an_example_is_no_warning(monorepo, text):
    monorepo.skill("a", text)
    assert monorepo.run("validate", "--json").found == []


def test_a_script_that_a_pattern_leaves_out_is_lacking(monorepo):
    monorepo.skill("a", "Run tools/run.py, which writes out/a.csv.", files={"tools/run.py": ""})
    monorepo.write("skills/a/out/a.csv", "")
    monorepo.write("skills/a/.skillignore", "tools/\nout/\n")
    monorepo.commit()
    assert record(monorepo)["extensions"][LACKS] == ["tools/run.py"]


@pytest.mark.parametrize("is_ignored", [True, False])
@pytest.mark.parametrize("folder", ["", "skills/a/"])
def test_a_file_that_only_this_clone_has_is_a_warning_and_changes_no_record(
    monorepo, folder, is_ignored
):
    monorepo.skill("a", "Run tools/run.py and scripts/b.py.")
    monorepo.write(".gitignore", "tools/" * is_ignored)
    monorepo.commit()
    as_in_ci = record(monorepo)
    assert as_in_ci["extensions"][LACKS] == ["scripts/b.py"]
    monorepo.write(f"{folder}tools/run.py", "")
    assert record(monorepo) == as_in_ci
    assert "lacks `tools/run.py`" in monorepo.run("validate").err


def test_one_missing_file_is_one_warning(monorepo):
    monorepo.skill("a", "[a](gone.md#a)\n[b](gone.md#b)\n[c](./gone.md)")
    assert monorepo.run("validate", "--json").found == [("link.broken", ENTRY, 5)]


def test_the_page_and_the_plan_say_what_is_lacking(monorepo, cli):
    monorepo.skill("a", "[ports]({baseDir}/references/ports.md) `../../shared/rules.md`")
    monorepo.create_key()
    signer = monorepo.build()
    monorepo.run("verify").ok()
    page = (monorepo.site / "en/skills/a/index.html").read_text()
    assert "bundle lacks: <code>../../shared/rules.md</code>" in page
    assert "baseDir" not in page
    arguments = ("--from", monorepo.site, "--signer", signer, "--host", "codex")
    plan = cli("install", "a", *arguments, "--dry-run").ok()
    assert "the bundle lacks: ../../shared/rules.md" in plan.out


@pytest.mark.parametrize(
    ("name", "lines", "host", "warnings"),
    [
        ("synced", "description: d", "Claude Code never", 1),
        ("a", "description: Fills the <title> tag", "claude.ai", 1),
        ("a", "description: Sends a Message<T>", "claude.ai", 1),
        ("a", f"description: d\ncompatibility: {'x' * 501}", "Agent Skills specification", 1),
        ("a", "description: d\nargument-hint: x", "claude.ai", 0),
    ],
    ids=["name", "tag", "generic", "compatibility", "key"],
)
def test_validate_and_the_page_name_the_host_that_refuses(sources, name, lines, host, warnings):
    sources.skill(name)
    sources.write(f"skills/{name}/SKILL.md", f"---\nname: {name}\n{lines}\n---\n")
    result = sources.run("validate").ok()
    assert host in result.out + result.err
    assert result.err.count("skill.host-refuses") == warnings
    sources.build()
    assert host in (sources.site / f"en/skills/{name}/index.html").read_text()


def test_no_host_refuses_a_comparison_or_the_longest_compatibility(sources):
    sources.skill("a")
    lines = f"description: If a < b and c > d\ncompatibility: {'x' * 500}"
    sources.write(ENTRY, f"---\nname: a\n{lines}\n---\n")
    assert "org.skillchop/refused-by" not in record(sources)["extensions"]


@pytest.mark.parametrize(
    ("header", "text"),
    [
        ("", "<!-- made by scripts/b.py -->"),
        ("", "<!-- made by\n\n`scripts/b.py`, from\n[rules](../../shared/rules.md) -->"),
        ("", "[//]: # (made by scripts/b.py)"),
        ("", "```html\n<!-- made by scripts/b.py -->\n```"),
        ("# made by scripts/b.py\n", "Do it."),
        ("category: x  # as in ../../shared/rules.md\n", "Do it."),
    ],
)
def test_a_comment_needs_no_file(monorepo, header, text):
    monorepo.skill("a", text, header=header)
    assert monorepo.run("validate", "--json").found == []
    shown = record(monorepo)
    assert LACKS not in shown["extensions"]
    assert shown["documented_scripts"] == []


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ("<!-- by\nscripts/b.py -->\nRun scripts/b.py", 7),
        ("Open with `<!--`.\nRun scripts/b.py\nClose with `-->`.", 6),
        ("```\n<!--\n```\nRun scripts/b.py -->", 8),
        ("<!-- !`python scripts/b.py` -->", 5),
    ],
)
def test_a_comment_hides_no_path_that_is_needed(monorepo, text, line):
    monorepo.skill("a", text)
    assert monorepo.run("validate", "--json").found == [("text.file-missing", ENTRY, line)]


@pytest.mark.parametrize(
    ("document", "written", "leads_to", "right"),
    [
        ("references/a.md", "references/ports.md", "references/references/ports.md", "ports.md"),
        ("references/a.md", "scripts/own.py", "references/scripts/own.py", "../scripts/own.py"),
        ("references/a.md", "SKILL.md", "references/SKILL.md", "../SKILL.md"),
        ("references/a.md", "Ports.md", "references/Ports.md", "ports.md"),
        ("SKILL.md", "ports.md", "ports.md", "references/ports.md"),
        ("SKILL.md", "skills/a/scripts/own.py", "skills/a/scripts/own.py", "scripts/own.py"),
    ],
)
def test_a_wrong_path_to_a_file_that_ships_gets_its_fix(
    monorepo, document, written, leads_to, right
):
    def warnings_with(address):
        if document == "SKILL.md":
            monorepo.skill("a", f"[it]({address})")
        else:
            monorepo.skill("a", f"[a]({document})", files={document: f"[it]({address})"})
        return monorepo.run("validate", "--json").data.get("diagnostics", [])

    (found,) = warnings_with(written)
    assert found["message"].startswith(f"`{written}` leads to `skills/a/{leads_to}`")
    assert found["hint"] == f"write  {right}"
    assert LACKS not in record(monorepo)["extensions"]
    assert warnings_with(right) == []


def test_a_wrong_path_to_another_skill_gets_its_fix(monorepo):
    monorepo.skill("a", "[x](../../other/x.md)", requires="other")
    (found,) = monorepo.run("validate", "--json").data["diagnostics"]
    assert found["hint"] == "write  ../other/x.md"
    monorepo.skill("a", "[x](../other/x.md)", requires="other")
    assert monorepo.run("validate", "--json").found == []


@pytest.mark.parametrize("text", ["[x](../other/x.md)", "`skills/other/x.md`"])
def test_the_plan_names_only_files_that_the_hosts_folder_will_lack(monorepo, cli, text):
    monorepo.skill("a", text)
    monorepo.create_key()
    arguments = ("--from", monorepo.site, "--signer", monorepo.build(), "--host", "codex")

    def plan(*names):
        return cli("install", *names, *arguments, "--dry-run").ok().out

    assert "the bundle lacks" in plan("a")
    assert "lacks" not in plan("--all")
    cli("install", "other", *arguments, "--yes").ok()
    assert "lacks" not in plan("a")
    cli("disable", "other").ok()
    assert "the bundle lacks" in plan("a")


def test_the_plan_names_a_missing_skill_once(monorepo):
    monorepo.skill("a", "[other](../../other/SKILL.md)")
    monorepo.create_key()
    monorepo.build()
    plan = monorepo.install("a", "--dry-run").out
    assert "it refers to the skill other" in plan
    assert "lacks" not in plan
    assert "refers to" not in monorepo.install("--all", "--dry-run").out


@pytest.mark.parametrize(
    ("required", "hints"),
    [("air-qualty", ["did you mean `air-quality`?"]), ("air-quality", []), ("python3", [])],
)
def test_a_requirement_that_is_nearly_a_skills_name_is_a_warning(sources, required, hints):
    sources.skill("air-quality")
    sources.skill("python-tips", requires=required)
    found = sources.run("validate", "--json").ok().data.get("diagnostics", [])
    assert [each["hint"] for each in found] == hints


def test_a_record_is_the_same_where_the_disk_ignores_letter_case(monorepo, monkeypatch):
    text = "[Ports](references/Ports.md), `../../Shared/rules.md` and `scripts/B.py`"
    monorepo.skill("a", text)
    expected = record(monorepo)
    assert expected["extensions"][LACKS] == ["scripts/B.py"]

    def in_any_case(ask):
        root = str(monorepo.root.resolve())
        return lambda path: ask(path) or ask(root + str(path).removeprefix(root).lower())

    monkeypatch.setattr(os.path, "exists", in_any_case(os.path.exists))
    monkeypatch.setattr(os.path, "isfile", in_any_case(os.path.isfile))
    assert record(monorepo) == expected


@pytest.mark.parametrize(
    ("line", "left"),
    [
        ("a: b # see x/y.md", "a: b "),
        ("  # see x/y.md", ""),
        ('a: "b # c" # see x/y.md', 'a: "b # c" '),
        ('a: "' + " # " * 300_000 + '"', None),
    ],
    ids=["after a value", "alone", "after one in quotes", "very many in quotes"],
)
def test_only_the_comments_of_a_header_are_dropped(line, left):
    kept = line if left is None else left
    assert without_comments(f"---\n{line}\n---\n") == f"---\n{kept}\n---\n"
