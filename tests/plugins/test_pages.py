"""A plugin on the site, and in search, `list`, `show`, Python and MCP."""

import html
import json
import re
import shlex
import subprocess

import pytest

from mcp_client import call, read, talk
from skillchop.api import Kind, open_catalog, search
from skillchop.formats.tokens import estimate
from skillchop.model.releases import Cost
from skillchop.package.files import PackageFiles
from skillchop.package.plugin import cost_of
from support import tree, write_plugins


@pytest.fixture
def site(sources):
    write_plugins(sources)
    sources.publish()
    return sources


def page(sources, address):
    return (sources.site / address / "index.html").read_text("utf-8")


def words(source):
    return " ".join(html.unescape(re.sub("<[^>]*>", "", source)).split())


def ask(sources, *arguments):
    return sources.cli(*arguments, "--from", sources.site, "--signer", sources.signer)


def test_a_page_says_what_starts_and_where_it_works(site):
    tides = words(page(site, "en/plugins/tides"))
    assert "Starts by itself Hooks SessionStart MCP servers buoys Works in" in tides
    assert "the whole plugin: 1 skill, 1 command, 1 agent, 1 hook, 1 MCP server" in tides
    assert "marketplace: 1 skill, 1 command, 1 MCP server Other hosts get only its skills" in tides
    assert "skillchop install plugin:tides --from" in tides
    assert "codex plugin add tides@" in tides
    assert "npx skills" not in tides.partition("Only the skills")[0]
    assert "upload" not in page(site, "en/plugins/tides")

    crew = words(page(site, "en/plugins/crew"))
    assert "Starts by itself Nothing was found" in crew
    assert "Other hosts get nothing" in crew
    assert "claude plugin install crew@" in crew
    assert "codex plugin add" not in crew
    assert "too large" not in crew  # It has no README.


def test_a_plugin_and_its_collection_are_one_page(site):
    assert "url=../../plugins/tides/" in page(site, "zh/collections/tides")
    tides = words(page(site, "zh/plugins/tides"))
    assert "潮汐工具" in tides
    assert "skillchop install '@tides' --from" in tides
    assert 'href="../../skills/alone/"' in page(site, "en/plugins/tides")
    for text in (page(site, "en"), (site.site / "sitemap.xml").read_text()):
        assert "plugins/tides/" in text
        assert "collections/" not in text
    assert "[plugin:tides]" in (site.site / "llms.txt").read_text("utf-8")
    skill = words(page(site, "en/skills/tides"))
    assert "Part of the plugin: Tide kit, which also has 1 command, 1 agent" in skill


def test_a_catalog_of_only_plugins_has_no_list_of_skills(sources):
    sources.plugin("crew", {"agents/a.md": "Row.\n"})
    sources.write("catalog/skills.yaml", "schema_version: 1\nplugins: [plugins/crew]\n")
    sources.create_key()
    sources.publish()
    assert 'href="plugins/"' in page(sources, "en")
    assert 'href="skills/"' not in page(sources, "en")


def test_a_plugin_links_to_the_plugins_that_it_needs(sources):
    write_plugins(sources)
    sources.plugin("crew", dependencies=["tides", {"name": "far", "marketplace": "other"}])
    sources.publish()
    assert 'href="../../plugins/tides/"' in page(sources, "en/plugins/crew")
    assert 'href="../../plugins/crew/"' in page(sources, "en/plugins/tides")


@pytest.mark.parametrize(
    ("manifest", "path", "counts"),
    [
        ({}, "agents/a.md", True),
        ({}, "commands/a.md", True),
        ({}, "skills/a/SKILL.md", True),
        ({"commands": {"a": {"description": "Rows.", "content": "Row hard."}}}, "x.md", True),
        ({}, "output-styles/a.md", False),
    ],
)
def test_the_cost_counts_skills_commands_and_agents(manifest, path, counts):
    files = {
        ".claude-plugin/plugin.json": json.dumps(manifest).encode(),
        path: b"---\ndescription: Rows.\n---\nRow hard.",
    }
    expected = Cost(estimate("a: Rows."), estimate("Row hard.")) if counts else Cost(0, 0)
    assert cost_of(PackageFiles.of(files)) == expected


def test_releases_are_in_the_feed_and_a_retired_plugin_gives_the_page_back(site):
    site.release()
    site.publish()
    feed = (site.site / "en/feed.xml").read_text("utf-8")
    assert "<title>plugin:tides 1.0.0</title>" in feed
    assert "/en/plugins/tides/" in feed
    assert "skillchop install plugin:tides@1.0.0 " in words(page(site, "en/plugins/tides"))

    registry = site.root / "catalog/skills.yaml"
    registry.write_text(registry.read_text().replace("  - plugins/*\n", "  - plugins/crew\n"))
    site.publish()
    assert "This plugin is retired" in page(site, "en/plugins/tides")
    assert "Works in" not in page(site, "en/plugins/tides")
    assert "install '@tides'" in words(page(site, "en/collections/tides"))


@pytest.mark.only_on("posix")
def test_the_steps_by_hand_place_the_whole_plugin(site, home, serve):
    def command_after(marker, path):
        code = re.search(f"{marker}.*?<code>(.*?)</code>", page(site, path), re.S)[1]
        return html.unescape(re.sub("<[^>]*>", "", code)) + "\n"

    script = command_after('data-route="hand"', "en/plugins/tides")
    script += command_after('id="page.sh"', "en/guide")
    script = script.replace("https://example.org/skills/", serve(site.site))
    subprocess.run(["sh", "-c", script], check=True)
    assert tree(site.root / "plugins/tides").items() <= tree(home / ".claude/skills/tides").items()


@pytest.mark.parametrize("query", ["critic", "barnacles", "buoys"])
def test_search_finds_a_plugin_by_its_components(site, query):
    answer = ask(site, "search", query, "--json").ok()
    [item] = answer.data["items"]
    assert (item["kind"], item["id"]) == ("plugin", "tides")
    assert query in item["match"]["context"]
    assert "plugin:tides" in ask(site, "search", query).out
    with open_catalog(site.root) as checkout:
        assert [item["id"] for item in search(checkout, query, Kind.PLUGIN).items] == ["tides"]


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["list", "plugin"], ["crew", "tides"]),
        (["list", "plugins", "--power", "hook"], ["tides"]),
        (["list", "plugin", "--skill", "tides"], ["tides"]),
        (["list", "plugin", "--skill", "alone"], []),
        (["list", "plugin", "--category", "sea"], ["tides"]),
    ],
)
def test_list_filters_plugins(site, arguments, expected):
    assert [item["id"] for item in ask(site, *arguments, "--json").ok().data["items"]] == expected


def test_show_takes_a_plugin_by_any_of_its_names(site):
    def shown(*arguments):
        return ask(site, "show", *arguments, "--json").ok().data

    def kinds(*arguments):
        return [item["record"]["kind"] for item in shown(*arguments)["items"]]

    assert kinds("tides") == ["skill", "plugin"]
    assert kinds("plugin:tides") == kinds("plugin", "tides") == kinds("crew") == ["plugin"]
    assert kinds("plugin:tides", "crew", "tides", "--files") == ["plugin", "plugin", "skill"]
    assert shown("plugin:tides", "--text")["path"] == "README.md"
    assert shown("crew", "--text")["path"] == ".claude-plugin/plugin.json"
    assert "SessionStart" in shown("plugin:tides", "--text", "hooks/hooks.json")["text"]
    for name in (["skill", "tides"], ["@tides"]):
        assert shown(*name)["items"][0]["plugins"] == ["plugin:tides"]
    assert "agent critic (agents/a.md): Finds barnacles." in ask(site, "show", "plugin:tides").out
    assert "plugin:crew" in ask(site, "show", "skill", "crew", "--json").hint

    site.cli("catalog", "add", "lab", site.site, "--signer", site.signer).ok()
    assert site.cli("show", "lab/plugin:tides").ok().out.startswith("plugin lab/plugin:tides\n")


def test_mcp_reads_a_plugin_and_each_component(site):
    async def conversation(client):
        [item] = (await call(client, "search", words="critic"))["items"]
        assert item["uri"] == "skillchop://catalog/plugins/tides"
        [shown] = (await call(client, "show", kind="plugin", ids=["plugin:tides"]))["items"]
        for part in shown["record"]["extensions"]["org.skillchop/components"]:
            text = (site.root / "plugins/tides" / part["file"]).read_text()
            answer = await call(client, "read", kind="plugin", id="tides", path=part["file"])
            [resource] = await read(client, f"plugins/tides/documents/{part['file']}")
            assert answer["text"] == resource.text == text
        [capabilities] = await read(client, "capabilities")
        assert json.loads(capabilities.text)["totals"]["plugins"] == 2

    talk(conversation, "--from", site.site, "--signer", site.signer)
    talk(conversation, "--from", site.root)


@pytest.mark.only_on("posix")
def test_the_printed_commands_work(site, home):
    source = page(site, "en/plugins/tides")
    commands = map(words, re.findall("<code>(skillchop .*?)</code>", source, re.DOTALL))
    whole = []
    for command in commands:
        _, *arguments = shlex.split(command.replace("https://example.org/skills/", str(site.site)))
        site.cli(*arguments, "--yes").ok()
        whole.append((home / ".claude/skills/tides/agents/a.md").exists())
        site.cli("uninstall", arguments[1], "--yes").ok()
    assert whole == [True, False]  # The plugin, and then only its skills.


def test_a_component_lists_its_neighbours_and_the_plugin_lists_all(sources, monkeypatch):
    monkeypatch.setattr("skillchop.limits.NEIGHBOURS_LISTED", 2)
    commands = {f"commands/c{number}.md": "Do it.\n" for number in range(5)}
    sources.plugin("many", {"README.md": "# Many\n", **commands})
    sources.publish()

    def listed(address):
        _, _, links = page(sources, address).rpartition("<summary>Supporting documents</summary>")
        return words(links.partition("</details>")[0]).split()

    [third] = (sources.site / "en/plugins/many").glob("**/c2*/index.html")
    assert listed(third.parent.relative_to(sources.site)) == ["c2", "c3"]
    assert listed("en/plugins/many") == ["c0", "c1", "c2", "c3", "c4"]
