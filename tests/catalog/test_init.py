"""`init` makes any real repository buildable, and can be run again."""

import json

import pytest

from support import Sources, real_repository, tree

REGISTRY = "catalog/skills.yaml"


def skill(name, more="", description="Does it."):
    return f"---\nname: {name}\ndescription: {description}\n{more}---\nDo it.\n"


def test_init_sorts_out_an_untidy_repository(sources):
    files = {
        "skills/a/SKILL.md": skill("a", "license: Proprietary\n"),
        "skills/.curated/[b] #1/SKILL.md": skill("b"),
        "plugins/p/skills/a/SKILL.md": skill("a"),
        "skills/secret/SKILL.md": skill("secret", "metadata:\n  internal: true\n"),
        ".claude/skills/dev/SKILL.md": skill("dev"),
        ".github/skills/ci/SKILL.md": skill("ci"),
        "skills/broken/SKILL.md": "no header",
        "ignored/x/SKILL.md": skill("x"),
        "node_modules/y/SKILL.md": skill("y"),
        ".gitignore": "ignored/",
    }
    for path, content in files.items():
        sources.write(path, content)
    (sources.root / "loop").symlink_to(".")
    data = sources.run("init", "--json").ok().data
    assert data["added"] == ["skills/.curated/[b] #1/SKILL.md", "skills/a/SKILL.md"]
    assert {path.split("/")[-2] for path in data["excluded"]} == {"a", "secret", "dev", "ci"}
    assert list(data["not_listed"]) == ["skills/broken/SKILL.md"]
    assert data["proprietary"] == {"skills/a/SKILL.md": "Proprietary"}
    assert sources.run("build", "--json").ok().data["totals"]["skills"] == 2


def test_a_host_folder_is_listed_if_it_holds_the_only_skills(sources):
    sources.write(".claude/skills/a/SKILL.md", skill("a"))
    assert sources.run("init", "--json").data["added"] == [".claude/skills/a/SKILL.md"]


def test_a_second_run_adds_new_and_mended_skills_and_keeps_the_rest(sources):
    sources.write("skills/a/SKILL.md", skill("a"))
    sources.write("skills/b/SKILL.md", "broken")
    sources.run("init").ok()
    first = tree(sources.root)
    assert sources.run("init", "--json").data["written"] == []
    assert tree(sources.root) == first

    own = "# mine\r\nschema_version: 1\r\nskills:\r\n- skills/a/SKILL.md  # first\r\n"
    sources.write(REGISTRY, own + "  # not listed: skills/b/SKILL.md: why\r\npurpose: p")
    sources.write("skills/b/SKILL.md", skill("b"))
    sources.run("init").ok()
    assert (
        sources.root / REGISTRY
    ).read_bytes().decode() == f"{own}- skills/b/SKILL.md\r\npurpose: p\r\n"


@pytest.mark.parametrize(
    "listed", ["skills: []", "skills: [skills/a/SKILL.md]  # [x]", "purpose: p"]
)
def test_init_extends_a_registry_in_another_style(sources, listed):
    for name in "ab":
        sources.write(f"skills/{name}/SKILL.md", skill(name))
    sources.write(REGISTRY, f"schema_version: 1\n{listed}\n")
    sources.run("init").ok()
    assert sources.run("validate", "--json").ok().data["totals"]["skills"] == 2


def test_init_puts_chinese_first_for_chinese_skills(sources):
    sources.write("a/SKILL.md", skill("a", description="API 自动化测试 - OpenAPI 解析"))
    sources.run("init").ok()
    assert list(sources.run("validate", "--json").data["translations"]) == ["zh", "en"]


@pytest.mark.parametrize(
    ("name", "skills", "collections"),
    [
        ("airmosaic", 9, {"data-acquisition": 4, "model": 5}),
        ("awesome-copilot", 398, {"databases": 37, "security": 8, "testing": 24}),
        ("marketplace", 181, {"backend-development": 9, "python-development": 16}),
        ("skills-zh", 19, {"code-quality": 3}),
    ],
)
@pytest.mark.long
def test_a_real_repository_is_published_unedited(sources, name, skills, collections):
    for path, data in tree(real_repository(name)).items():
        sources.write(path, data)
    sources.run("init").ok()
    assert sources.run("build", "--json").ok().data["totals"]["skills"] == skills
    sources.run("verify").ok()
    published = sources.site.glob("api/v1/collections.*.json")
    groups = [group for file in published for group in json.loads(file.read_bytes())["collections"]]
    assert collections.items() <= {group["id"]: len(group["skills"]) for group in groups}.items()
    if name == "airmosaic":
        assert len(sources.run("list", "datasets", "--json").data["items"]) == 9
        assert "fallback: true" in sources.run("show", "dataset", "gdp_economic").ok().out


def test_init_extends_a_registry_with_mixed_line_ends(sources):
    for name in "abc":
        sources.write(f"skills/{name}/SKILL.md", skill(name))
    sources.write(REGISTRY, "schema_version: 1\r\nskills:\r\n  - skills/a\n  - skills/b\n")
    sources.run("init").ok()
    assert sources.run("validate", "--json").ok().data["totals"]["skills"] == 3


@pytest.mark.parametrize(
    ("folder", "is_listed"),
    [
        ("tests/fixtures/x", False),
        ("pkg/testdata/x", False),
        ("src/__tests__/skills/x", False),
        ("skills/a/evals/x", False),
        ("skills/tests", True),
        ("skills/test/x", True),
        ("latest/x", True),
    ],
)
def test_init_excludes_test_data(sources, folder, is_listed):
    sources.write("skills/a/SKILL.md", skill("a"))
    sources.write(f"{folder}/SKILL.md", skill("x"))
    data = sources.run("init", "--json").ok().data
    assert f"{folder}/SKILL.md" in data["added" if is_listed else "excluded"]
    sources.run("validate", "--strict").ok()


@pytest.mark.parametrize(
    ("folder", "warns"),
    [
        ("p2/skills/fresh", True),
        ("p1/skills/group/fresh", True),
        ("fresh", True),
        ("p1/skills/.fresh", True),
        (".claude/skills/fresh", False),
        ("tests/fixtures/fresh", False),
        ("node_modules/fresh", False),
    ],
)
def test_a_skill_that_init_would_add_is_reported_wherever_it_is(sources, folder, warns):
    sources.write(REGISTRY, "schema_version: 1\nskills: [p1/skills/*]\n")
    sources.write("p1/skills/a/SKILL.md", skill("a"))
    sources.write(f"{folder}/SKILL.md", skill("fresh"))
    result = sources.run("validate", "--strict", "--json")
    assert result.found == [("registry.unlisted-skill", f"{folder}/SKILL.md", 1)] * warns
    sources.run("init").ok()
    sources.run("validate", "--strict").ok()


@pytest.mark.parametrize(
    ("header", "is_published"),
    [
        ("metadata:\n  internal: true\n", False),
        ("metadata:\n  internal: yes\n", False),
        ('metadata: {"internal": "True"}\n', False),
        ("metadata:\n  internal: # for now\n    ON\n", False),
        ("internal: 1\n", False),
        ("metadata:\n  internal: false\n", True),
        pytest.param(f"metadata:\n  note: 'internal{':' * 500_000}'\n", True, id="many colons"),
        ("metadata:\n  note: 'internal: true'\n", True),
    ],
)
def test_a_skill_that_becomes_internal_is_not_published(sources, header, is_published):
    sources.write("skills/a/SKILL.md", skill("a"))
    sources.run("init").ok()
    sources.write("skills/a/SKILL.md", skill("a", header))
    result = sources.run("build", "--json").ok()
    assert result.data["totals"]["skills"] == is_published
    assert [code for code, _, _ in result.found] == ["registry.internal-skill"] * (not is_published)


def test_neither_a_method_nor_a_pattern_publishes_an_internal_skill(sources):
    sources.skill("a", header="metadata: {internal: true}\n")
    sources.write("methods/m.md", "# M\n")
    method = "{method_id: m, title: M, document: m.md, skills: [skills/a/SKILL.md]}"
    sources.write("methods/index.yaml", f"schema_version: 1\nmethods:\n  - {method}\n")
    totals = sources.run("build", "--json").ok().data["totals"]
    assert (totals["methods"], totals["skills"]) == (1, 0)


@pytest.mark.parametrize(
    ("remote", "address"),
    [
        ("ssh://git@ssh.github.com:443/falcon/skills.git", "https://github.com/falcon/skills"),
        ("https://ann:token@gitlab.com/falcon/skills/", "https://gitlab.com/falcon/skills"),
        ("git@gitee.com:falcon/skills.git", "https://gitee.com/falcon/skills"),
        ("git@github.com:falcon/hidden.git", None),
        ("ann@git.corp.example:/home/ann/falcon/skills.git", None),
        ("https://github.com.corp.example/falcon/skills", None),
        ("http://gitlab:8080/falcon/skills/", None),
        ("git@github.com-work:falcon/skills.git", None),
        ("/srv/falcon/skills.git", None),
    ],
)
def test_init_writes_only_a_public_forge_and_says_so(sources, forge, remote, address):
    Sources(forge.root / "falcon/skills", None).commit()
    sources.skill("a")
    sources.commit()
    sources.git("remote", "add", "origin", remote)
    sources.build()
    assert not any(b"falcon" in data for data in tree(sources.site).values())

    printed = sources.run("init").ok().out
    sources.build()
    assert sources.record("a")["source"]["repository"] == address
    assert (f"repository: {address}" in printed) == bool(address)
    assert any(b"falcon" in data for data in tree(sources.site).values()) == bool(address)


@pytest.mark.parametrize(
    ("old", "new"), [("skills/old", "skills/new"), ("skills/old/SKILL.md", "skills/new/SKILL.md")]
)
def test_a_renamed_skill_stays_excluded(sources, old, new):
    sources.write("skills/older/SKILL.md", skill("older"))
    sources.write("skills/a/SKILL.md", skill("a"))
    sources.write(
        "skills/new/SKILL.md", skill("new").replace("\n", "\nmetadata: {aliases: old}\n", 1)
    )
    registry = "schema_version: 1\nskills: [skills/a]\nexclude: [skills/older, {}]  # private\n"
    sources.write(REGISTRY, registry.format(old))
    assert sources.run("init", "--json").ok().data["added"] == []
    assert (sources.root / REGISTRY).read_text() == registry.format(new)
    assert sources.run("validate", "--json").ok().data["totals"]["skills"] == 1


def test_a_method_follows_a_renamed_skill(sources):
    sources.write(
        "skills/new/SKILL.md", skill("new").replace("\n", "\nmetadata: {aliases: old}\n", 1)
    )
    sources.write("methods/m.md", "# M\n")
    index = "schema_version: 1\nmethods:\n- method_id: m\n  title: M\n  category: c\n"
    index += "  version: '1'\n  status: draft\n  document: m.md\n  skills: [{}/SKILL.md]\n"
    sources.write("methods/index.yaml", index.format("skills/old"))
    sources.run("init").ok()
    assert (sources.root / "methods/index.yaml").read_text() == index.format("skills/new")
    sources.run("validate").ok()


def test_what_a_plugin_ships_is_not_taken_for_test_data(sources):
    shipped = ["plugins/e2e/skills/a", "plugins/p/.claude/skills/b", "plugins/p/more/c"]
    for folder in (*shipped, "plugins/p/tests/fixtures/d", ".claude/skills/e"):
        sources.write(f"{folder}/SKILL.md", skill(folder[-1]))
    listed = '["./.claude/skills/b", "${CLAUDE_PLUGIN_ROOT}/more"]'
    sources.write(
        ".claude-plugin/marketplace.json",
        '{"plugins": [{"name": "e2e", "source": "./plugins/e2e"},'
        f'{{"name": "p", "source": "./plugins/p", "skills": {listed}}}]}}',
    )
    added = sources.run("init", "--json").ok().data["added"]
    assert added == [f"{folder}/SKILL.md" for folder in shipped]
    collections = (sources.root / "catalog/collections.yaml").read_text()
    assert [f"- {name}\n" in collections for name in "abcde"] == [True, True, True, False, False]


def test_the_first_build_reads_no_skill_that_init_has_read(sources):
    sources.write("skills/a/SKILL.md", "---\nname: a\ndescription: About a.\n---\nText.\n")
    sources.run("init").ok()
    assert "skills: 1 cache hits, 0 misses" in sources.run("build", "--verbose").ok().err
