"""What a host's settings enable."""

import pytest

from skillchop import limits
from skillchop.hosts.settings import enabled_by


@pytest.mark.parametrize(
    ("file_name", "text", "enabled"),
    [
        ("settings.json", "", ""),
        ("settings.json", '{"model": "x", "agent": "plan", "hooks": {"Stop": []}}', ""),
        ("settings.json", '{"hooks": {"Stop": [{"hooks": []}]}}', "hook Stop"),
        ("settings.json", '{"\\u0068ooks": {"Stop": [1]}}', "hook Stop"),
        ("settings.json", '{"statusLine": {"command": "x"}}', "hook statusLine"),
        ("settings.json", '{"enabledPlugins": {"a@m": true, "b@m": false}}', "plugin a@m"),
        ("settings.json", '{"extraKnownMarketplaces": {"m": {}}}', "source m"),
        ("settings.json", '{"mcp": {"allowed": ["a"]}, "mcpServers": {"a": {}}}', "server a"),
        (".mcp.json", '{"a": {"command": "x"}, "b": {"disabled": true}}', "server a"),
        ("hooks.json", '{"Stop": [{"command": "x"}]}', "hook Stop"),
        ("opencode.jsonc", '{/* "} */ "command": {"a//b": {},}, // "\n}', "command a//b"),
        ("opencode.json", '{"command": {"a": {"disabled": true}}}', "command a"),
        (
            "opencode.json",
            '{"plugin": [["a", {}], "https://me:pw@x/b?k"]}',
            "plugin a, plugin https://x/b",
        ),
        ("opencode.json", '{"plugin": ["https://me:p@w@x/b@1"]}', "plugin https://x/b@1"),
        ("opencode.json", '{"skills": {"paths": ["a"], "urls": ["b"]}}', "source a, source b"),
        ("opencode.json", '{"skills": ["a\\u0000\\ud800"]}', "source a\ufffd\ufffd"),
        ("config.toml", 'notify = ["x"]\n[mcp_servers.a]', "hook notify, server a"),
        ("config.toml", '[plugins."a@m"]\nenabled = false', ""),
    ],
)
def test_what_settings_enable(file_name, text, enabled):
    assert ", ".join(f"{each.kind} {each.name}" for each in enabled_by(text, file_name)) == enabled


@pytest.mark.parametrize("text", ["{", "[]", '{"a": "', "[" * 100_000], ids=range(4))
@pytest.mark.parametrize("file_name", ["settings.json", "config.toml"])
def test_what_cannot_be_parsed_is_a_value_error(file_name, text):
    with pytest.raises(ValueError, match=r"."):
        enabled_by(text, file_name)


@pytest.mark.parametrize("part", ["a", " 'a' ", '"\\""'])
def test_a_key_with_too_many_parts_is_refused(part):
    assert enabled_by(".".join([part] * limits.DATA_DEPTH) + " = 1", "config.toml") == []
    with pytest.raises(ValueError, match="nested too deeply"):
        enabled_by(".".join([part] * (limits.DATA_DEPTH + 1)) + " = 1", "config.toml")
