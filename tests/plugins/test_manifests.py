"""A faulty or oversized JSON file of a plugin is reported at its file and line."""

import json

import pytest

from skillchop import limits

MARKETPLACE = ".claude-plugin/marketplace.json"


@pytest.mark.parametrize(
    "name",
    [".claude-plugin/plugin.json", ".codex-plugin/plugin.json", "hooks/hooks.json", ".mcp.json"],
)
def test_the_size_of_a_manifest_or_of_settings(sources, name):
    sources.plugin(
        "tides", {".codex-plugin/plugin.json": {}, "hooks/hooks.json": {}, ".mcp.json": {}}
    )
    path = f"plugins/tides/{name}"
    data = (sources.root / path).read_bytes()
    sources.write(path, data.ljust(limits.CONFIGURATION_BYTES))
    sources.run("validate").ok()
    sources.write(path, data.ljust(limits.CONFIGURATION_BYTES + 1))
    assert sources.run("validate", "--json").found == [("limit.manifest-size", path, 1)]


def test_a_marketplace_with_too_many_values(sources):
    sources.plugin("tides")
    sources.write(MARKETPLACE, json.dumps({"plugins": [], "x": [0] * (limits.DATA_VALUES + 1)}))
    assert f"{MARKETPLACE}:1" in (printed := sources.run("validate").err)
    assert "more than 1,000,000 values" in printed


def test_an_entry_without_a_name(sources):
    sources.plugin("tides")
    sources.write(MARKETPLACE, '{"plugins": [\n{"name": "tides"},\n{"source": "./b"}\n]}')
    assert sources.run("validate", "--json").found == [("manifest.invalid", MARKETPLACE, 3)]


def test_a_version_in_quotes_is_not_taken_for_a_later_one(sources):
    sources.plugin("tides")
    path = "catalog/plugins.seen.json"
    sources.write(path, '{\n"schema_version": "1",\n"plugins": []}')
    assert sources.run("init", "--json").found == [("manifest.invalid", path, 2)]
