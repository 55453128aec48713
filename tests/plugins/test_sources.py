"""`init` lists a repository's plugins, and each ships whole, or says what is wrong and where."""

import json
import zipfile

import pytest

from skillchop.catalog.discovery import PackageTree
from skillchop.cli.terminal import Terminal
from skillchop.errors import Findings
from skillchop.formats.json import line_of
from skillchop.package.layout import is_content
from support import only_release, real_repository, tree

REGISTRY = "catalog/skills.yaml"
MANIFEST = ".claude-plugin/plugin.json"
MARKETPLACE = ".claude-plugin/marketplace.json"
AGENT = "---\nname: critic\ndescription: Finds faults.\n---\nLook closely.\n"
TOKEN = "ghp_" + "aB3dE5gH7jK9mN1pQ3sT5vW7yZ9bC1dF3hJ5"


def skill(name, body="Do it.\n", more=""):
    return f"---\nname: {name}\ndescription: Does {name}.\n{more}---\n{body}"


def hooks(command):
    return {"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": command}]}]}}


def marketplace(*entries):
    return {MARKETPLACE: {"name": "m", "owner": {"name": "O"}, "plugins": list(entries)}}


def write(sources, files):
    for path, content in files.items():
        sources.write(path, json.dumps(content, indent=2) if isinstance(content, dict) else content)


def init(sources):
    return sources.run("init", "--json").ok().data


def shipped(sources, name):
    with zipfile.ZipFile(sources.bundle(name)) as bundle:
        return {name: bundle.read(name) for name in bundle.namelist() if is_content(name)}


def collection(sources, identifier):
    [file] = sources.site.glob("api/v1/collections.*.json")
    return next(g for g in json.loads(file.read_bytes())["collections"] if g["id"] == identifier)


def edit_registry(sources, old, new=""):
    text = (sources.root / REGISTRY).read_text()
    assert old in text
    sources.write(REGISTRY, text.replace(old, new))


TWO_STARTS = {
    **marketplace({"name": "a", "source": "./a"}, {"name": "b", "source": "./b"}),
    f"a/{MANIFEST}": {"name": "a", "version": "1.0.0"},
    "a/skills/start/SKILL.md": skill("start", "Begin a.\n"),
    "a/agents/critic.md": AGENT,
    f"b/{MANIFEST}": {"name": "b", "version": "1.0.0"},
    "b/skills/start/SKILL.md": skill("start", "Begin b.\n"),
    "b/skills/more/SKILL.md": skill("more"),
    "b/hooks/hooks.json": hooks("echo hello"),
}


@pytest.mark.parametrize(
    ("name", "plugins"), [("plugins-work", 5), ("plugins-agents", 5), ("marketplace", 91)]
)
@pytest.mark.long
def test_a_real_repository_publishes_every_plugin_whole(sources, name, plugins):
    write(sources, tree(real_repository(name)))
    assert len(init(sources)["plugins"]["added"]) == plugins
    sources.publish()
    entries = json.loads((sources.root / MARKETPLACE).read_bytes())["plugins"]
    for entry in entries:
        if isinstance(entry["source"], str):
            folder = sources.root / entry["source"]
            assert shipped(sources, f"plugin:{entry['name']}") == tree(folder)
    assert init(sources)["written"] == []


def test_init_lists_plugins_without_skills_and_names_the_broken(sources):
    write(
        sources,
        {
            f"tools/a/{MANIFEST}": {"name": "a"},
            "tools/a/agents/critic.md": AGENT,
            f"tools/broken/{MANIFEST}": '{\n"name": "broken",\n}',
            f"tests/fixtures/x/{MANIFEST}": {"name": "x"},
            f".claude/skills/installed/{MANIFEST}": {"name": "installed"},
        },
    )
    found = init(sources)["plugins"]
    assert found["added"] == ["plugin:a"]
    assert found["not_listed"]["plugin:broken"]["line"] == 2
    sources.publish()
    assert set(shipped(sources, "plugin:a")) == {MANIFEST, "agents/critic.md"}
    assert init(sources)["written"] == []

    write(sources, {f"tools/broken/{MANIFEST}": {"name": "broken"}})
    assert init(sources)["plugins"]["added"] == ["plugin:broken"]
    assert "not listed" not in (sources.root / REGISTRY).read_text()


def test_namesakes_stay_in_their_plugins_and_private_skills_do_not(sources):
    private = skill("private", more="metadata:\n  internal: true\n")
    write(sources, TWO_STARTS | {"a/skills/private/SKILL.md": private})
    assert init(sources)["plugins"]["only_in_plugins"] == ["b/skills/start/SKILL.md"]
    edit_registry(sources, "exclude:\n", "exclude:\n  - b/skills/more\n")
    sources.write("catalog/collections.yaml", "schema_version: 1\ncollections: []\n")
    sources.run("validate", "--strict").ok()
    sources.publish()
    assert b"Begin b." in shipped(sources, "plugin:b")["skills/start/SKILL.md"]
    assert "skills/more/SKILL.md" not in shipped(sources, "plugin:b")
    assert "skills/private/SKILL.md" not in shipped(sources, "plugin:a")
    pages = {name: sources.record(name, "plugin")["documents"] for name in "ab"}
    assert any(page["path"].endswith("start/SKILL.md") for page in pages["b"])
    assert not any(page["path"].endswith("start/SKILL.md") for page in pages["a"])


@only_release("0.2.0")
def test_an_older_catalog_gains_its_plugins_only_with_init(sources, old_cli):
    write(sources, TWO_STARTS)
    old_cli("init", "--root", sources.root).ok()
    assert "plugins" not in sources.run("build", "--json").ok().data["totals"]
    assert init(sources)["plugins"]["no_longer_excluded"] == ["b/skills/start/SKILL.md"]
    sources.publish()
    assert "skills/start/SKILL.md" in shipped(sources, "plugin:b")
    assert collection(sources, "b")["not_published"] == {}
    assert "not_published" not in (sources.root / "catalog/collections.yaml").read_text()


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("  - b\n", ""),
        ("plugins:", "exclude:\n  - plugin:b\nplugins:"),
        ("plugins:", "exclude:\n  - c\n  - b\nplugins:"),
    ],
)
def test_a_removed_or_excluded_plugin_stays_so(sources, old, new):
    write(sources, {f"{name}/{MANIFEST}": {"name": name} for name in "abc"})
    init(sources)
    edit_registry(sources, old, new)
    assert init(sources)["plugins"]["added"] == []
    listed = sources.run("list", "plugins", "--json").ok().data["items"]
    assert "b" not in [item["id"] for item in listed]


@pytest.mark.parametrize("choice", ["collection", "skills"])
def test_init_keeps_what_a_maintainer_chose_before_there_were_plugins(sources, choice):
    write(sources, TWO_STARTS)
    init(sources)
    (sources.root / "catalog/plugins.seen.json").unlink()
    edit_registry(sources, "plugins:\n  - a\n  - b\n")
    if choice == "collection":
        sources.collections({"b": ["more"]})
    else:
        edit_registry(sources, "skills:", "exclude: [a/skills/start]\nskills:")
    found = init(sources)["plugins"]
    assert (found["added"], list(found["held"])) == (["plugin:b"], ["plugin:a"])


def test_init_follows_a_plugin_that_moved(sources):
    write(sources, {f"a/{MANIFEST}": {"name": "a"}})
    init(sources)
    (sources.root / "plugins").mkdir()
    (sources.root / "a").rename(sources.root / "plugins/a")
    assert sources.run("validate", "--json").found == [("registry.no-match", REGISTRY, 5)]
    assert init(sources)["moved"] == {"a": "plugins/a"}
    sources.run("validate").ok()


@pytest.mark.parametrize("answer", [None, False, True])
def test_init_asks_before_a_served_plugin_gains_a_hook(sources, monkeypatch, answer):
    write(sources, TWO_STARTS)
    sources.write(REGISTRY, "schema_version: 1\nskills: [a/skills/start, b/skills/more]\n")
    groups = "- id: a\n  members: [start]\n- id: b\n  members: [more]\n"
    sources.write("catalog/collections.yaml", f"schema_version: 1\ncollections:\n{groups}")
    sources.settings("marketplace: true\nbase_url: https://example.org/\n")
    monkeypatch.setattr(Terminal, "interactive", answer is not None)
    monkeypatch.setattr(Terminal, "confirm", lambda *_: answer)
    said = sources.run("init").ok().out
    assert ("catalog/skills.yaml  - b\n" in said) is not bool(answer)
    assert sources.run("validate", "--json").ok().data["totals"]["plugins"] == 1 + bool(answer)
    if not answer:
        edit_registry(sources, "  - a\n", "  - a\n  - b\n")
        init(sources)
        sources.publish()
        assert "skills/start/SKILL.md" in shipped(sources, "plugin:b")


def test_a_plugin_at_the_root_ships_what_it_names(sources):
    needed = {
        MANIFEST: {"name": "tides", "description": "Has tests and docs."},
        ".codex-plugin/plugin.json": {"name": "tides", "interface": {"logo": "./art/logo.png"}},
        "README.md": "See [the guide](docs/guide.md), and [ours](skills/private/SKILL.md).\n",
        "README.zh.md": "潮汐。\n",
        "LICENSE": "MIT License\n",
        "art/logo.png": "logo",
        "art/chart.png": "chart",
        "docs/guide.md": "![A chart](../art/chart.png)\n",
        "hooks/hooks.json": hooks('"${CLAUDE_PLUGIN_ROOT}/scripts/start.sh"'),
        "scripts/start.sh": '#!/bin/sh\npython3 "$(dirname "$0")/../lib/main.py"\n',
        "lib/main.py": "import helper\n",
        "lib/helper.py": "",
        "commands/go.md": "Copy a file of ${CLAUDE_PLUGIN_ROOT}/templates/. Read notes/go.md.\n",
        "templates/plan.txt": "",
        "notes/go.md": "",
        "skills/read/SKILL.md": skill("read", "See [this](../../CONNECTORS.md).\n"),
        "CONNECTORS.md": "",
    }
    others = {
        "skills/private/SKILL.md": skill("private", more="metadata:\n  internal: true\n"),
        **dict.fromkeys(("docs/internal.md", "scripts/deploy.sh", "tests/test_main.py"), ""),
        **marketplace({"name": "tides", "source": "./", "author": {"email": "a@example.org"}}),
    }
    write(sources, needed | others)
    init(sources)
    sources.commit()
    sources.write("scratch/untracked.txt", "")
    built = sources.publish()
    assert "plugin:tides has it" in built.err
    assert "file.untracked" not in built.err
    assert shipped(sources, "plugin:tides").keys() == needed.keys()
    [item] = sources.run("show", "plugin:tides", "--files", "--json").ok().data["items"]
    reasons = {file["path"]: file["reason"] for file in item["left_out"]}
    assert reasons.items() >= {"tests/": "not_named", "skills/private/": "internal"}.items()

    found = PackageTree.of_folder(sources.root)
    own, _ = found.take(found.named("plugin:tides"), ["en"], Findings())
    assert {file.name: file.read() for file in own} == shipped(sources, "plugin:tides")


SHARED_SOURCE = {
    **marketplace(
        {
            "name": "documents",
            "source": "./",
            "strict": False,
            "version": "2.0.0",
            "category": "office",
            "author": {"name": "Ada <ada@example.org>", "email": "ada@example.org"},
            "skills": ["./skills/pdf"],
        },
        {"name": "art", "source": "./", "strict": False, "skills": ["./skills/paint"]},
    ),
    "README.md": "[PDF](skills/pdf/SKILL.md), [paint](skills/paint/SKILL.md)\n",
    "skills/pdf/SKILL.md": skill("pdf"),
    "skills/pdf/run.py": "import os\nos.listdir('..' + '/')\n",
    "skills/paint/SKILL.md": skill("paint"),
    "skills/paint/run.py": "",
}


def test_entries_that_share_a_source_each_get_a_manifest_and_their_own_skills(sources):
    write(sources, SHARED_SOURCE)
    init(sources)
    assert "  - plugin:documents\n" in (sources.root / REGISTRY).read_text().replace('"', "")
    sources.publish()
    files = shipped(sources, "plugin:documents")
    assert set(files) == {MANIFEST, "README.md", "skills/pdf/SKILL.md", "skills/pdf/run.py"}
    assert json.loads(files[MANIFEST]) == {
        "name": "documents",
        "version": "2.0.0",
        "skills": ["./skills/pdf"],
        "author": {"name": "Ada"},
    }
    assert sources.record("documents", "plugin")["category"] == "office"
    assert sources.record("art", "plugin")["skills"] == ["paint"]


def test_an_entry_adds_components_to_a_manifest(sources):
    entry = {"name": "a", "source": "./a", "agents": ["./more/b.md"], **hooks("echo hello")}
    files = {f"a/{MANIFEST}": {"name": "a"}, "a/agents/a.md": AGENT, "a/more/b.md": "B\n"}
    write(sources, files | marketplace(entry))
    init(sources)
    sources.publish()
    components = sources.record("a", "plugin")["extensions"]["org.skillchop/components"]
    assert [part["name"] for part in components] == ["critic", "b", "SessionStart"]


def test_files_are_cleaned_as_a_skills_are(sources):
    def as_on_windows(text):
        return b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode()

    clean = {MANIFEST: '{\n"name": "a"\n}\n', "agents/a.md": AGENT, "skills/s/SKILL.md": skill("s")}
    write(sources, {f"a/{name}": as_on_windows(text) for name, text in clean.items()})
    write(sources, {"a/skills/s/notes.md": "a\r\n", "a/skills/s/evals/x": "", "LICENSE": "MIT"})
    sources.settings("ignore: [/evals]\n")
    init(sources)
    sources.publish()
    files = shipped(sources, "plugin:a")
    own = {f"skills/s/{name}": data for name, data in shipped(sources, "s").items()}
    assert files == {name: text.encode() for name, text in clean.items()} | own
    assert "BUNDLE-INFO/LICENSE" in zipfile.ZipFile(sources.bundle("plugin:a")).namelist()


@pytest.mark.parametrize(
    ("file", "content", "code", "line"),
    [
        (MANIFEST, '{\n"name": "a"\n"version": "1"}', "manifest.invalid", 3),
        (MANIFEST, "[]", "manifest.invalid", 1),
        (MANIFEST, {"version": "1", "name": "My Plugin"}, "plugin.name-invalid", 3),
        (MANIFEST, {"version": "1"}, "plugin.name-invalid", 1),
        (MANIFEST, {"name": "a", "version": 1.0}, "field.invalid", 3),
        (MANIFEST, {"name": "a", "agents": ["./x.md", 3]}, "field.invalid", 5),
        (MANIFEST, {"name": "a", "agents": ["./x.md", "../x.md"]}, "path.outside", 5),
        (MANIFEST, {"name": "a", "commands": "/etc"}, "path.outside", 3),
        (MANIFEST, {"name": "a", "hooks": "./none.json"}, "path.missing", 3),
        (MANIFEST, {"name": "a", "agents": "x.md"}, "plugin.path-form", 3),
        (MANIFEST, {"name": "a", "hooks": {"Stop": "x"}}, "field.invalid", 4),
        ("hooks/hooks.json", '{\n"hooks": {},\n}', "manifest.invalid", 2),
        ("hooks/hooks.json", hooks(3), "field.invalid", 8),
        ("hooks/hooks.json", hooks("${CLAUDE_PLUGIN_ROOT}/../x.sh"), "path.outside", 8),
        ("hooks/hooks.json", hooks("${CLAUDE_PLUGIN_ROOT}/x.sh"), "plugin.file-missing", 8),
        ("hooks/hooks.json", hooks("date")["hooks"], "plugin.hook-ignored", 1),
        ("hooks/hooks.json", {"hooks": {"stop": []}}, "plugin.hook-ignored", 3),
        ("hooks/hooks.json", {"hooks": {"Stop": [{"command": "x"}]}}, "plugin.hook-ignored", 4),
        ("hooks/hooks.json", {"hooks": {"Stop": [{"hooks": [{}]}]}}, "plugin.hook-ignored", 6),
        (".mcp.json", {"mcpServers": {"s": {"args": []}}}, "field.invalid", 3),
        (".mcp.json", {"s": {"command": "s", "env": {"A": TOKEN}}}, "secret.token", 5),
    ],
)
def test_validate_gives_file_and_line_with_no_catalog(sources, file, content, code, line):
    write(sources, {MANIFEST: {"name": "a"}, "x.md": "", file: content})
    [(found, path, number)] = sources.cli("validate", sources.root, "--json").found
    assert (found, number) == (code, line)
    assert path.endswith(file)


@pytest.mark.parametrize(
    ("fields", "code"),
    [
        ({"source": "./none"}, "path.missing"),
        ({"source": "../outside"}, "path.outside"),
        ({"skills": "./none"}, "path.missing"),
        ({"version": 2}, "field.invalid"),
        ({"description": TOKEN}, "secret.token"),
    ],
)
def test_a_fault_of_an_entry_is_at_its_line(sources, fields, code):
    entries = {"name": "good", "source": "./good"}, {"name": "a", "source": "./a"} | fields
    write(sources, marketplace(*entries) | {"a/README.md": "", "good/README.md": ""})
    found = init(sources)["plugins"]
    problem = found["not_listed"]["plugin:a"]
    assert (found["added"], problem["code"], problem["path"]) == (
        ["plugin:good"],
        code,
        MARKETPLACE,
    )
    assert problem["line"] == 13 + ("source" not in fields)


def test_the_line_of_a_json_value():
    data = b'\xef\xbb\xbf{"a": "},[",\r\n"b": [[], {},\n{"a": 1,\n"\\u0063": [\n-1.5]}]}'
    ways = [("a",), ("b", 1), ("b", 2, "a"), ("b", 2, "c", 0), ("b", 2, "none")]
    assert [line_of(data, *keys) for keys in ways] == [1, 2, 3, 5, 3]


def test_a_plugin_may_be_featured_but_is_no_member(sources):
    write(sources, TWO_STARTS)
    init(sources)
    sources.settings("featured: [plugin:a]\n")
    sources.publish()
    assert "plugins/a/" in (sources.site / "en/index.html").read_text()
    sources.collections({"all": ["*", "plugin:a"]})
    [problem] = sources.run("validate", "--json").data["diagnostics"]
    assert "a collection cannot hold one" in problem["message"]


def test_a_collection_says_what_is_missing_until_its_plugin_is_released(sources):
    write(sources, TWO_STARTS)
    init(sources)
    sources.settings("publish: released\n")
    sources.create_key()
    sources.release("start", "more", "plugin:a")
    sources.publish()
    assert collection(sources, "a")["not_published"] == {}
    assert collection(sources, "b")["not_published"] == {"hooks": 1}


@pytest.mark.parametrize(
    "draft",
    [
        {f"a/{MANIFEST}": "{"},
        {f"a/{MANIFEST}": {"name": "Renamed Badly"}},
        {f"a/{MANIFEST}": {"name": "renamed"}},
        {"a/.mcp.json": "["},
        marketplace({"name": "a", "source": "./a", "hooks": 3}, {"name": "b", "source": "./b"}),
    ],
)
def test_a_draft_does_not_stop_the_build_of_its_release(sources, draft):
    entry = {"name": "a", "source": "./a", "description": "From the entry.", "category": "sea"}
    write(sources, TWO_STARTS | marketplace(entry, {"name": "b", "source": "./b"}))
    init(sources)
    sources.settings("publish: released\n")
    sources.create_key()
    sources.release()
    sources.publish()
    before = shipped(sources, "plugin:a")
    write(sources, draft)
    sources.publish()
    assert shipped(sources, "plugin:a") == before
    record = sources.record("a", "plugin")
    assert (record["status"], record["description"]) == ("released", {"en": "From the entry."})


def test_only_a_change_to_what_ships_is_uncommitted(sources):
    write(sources, SHARED_SOURCE)
    init(sources)
    sources.create_key()
    sources.commit()
    sources.write(MARKETPLACE, (sources.root / MARKETPLACE).read_text().replace("2.0.0", "2.1.0"))
    refused = sources.run("release", "plugin:documents", "--yes", "--json")
    assert refused.code
    assert MARKETPLACE in refused.out
    sources.commit()
    sources.write("notes.txt", "")
    sources.run("release", "plugin:documents", "--yes").ok()
