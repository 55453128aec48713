"""What a person is told before enabling a skill."""

import zipfile

import pytest

HOOKS = (
    "hooks:\n  PreToolUse:\n    - matcher: Bash\n      hooks:\n        - "
    "{type: command, command: ./x}\n"
)
CASES = {
    "nothing": ({"body": "Wow! `not a command`, @ann, a@b.io, `@/x` and `!`"}, []),
    "tools": (
        {"header": "allowed-tools: Read, Bash(git add:*) Grep\n"},
        [("allowed_tool", "Bash(git add:*)"), ("allowed_tool", "Grep"), ("allowed_tool", "Read")],
    ),
    "a hook": ({"header": HOOKS}, [("hook", "PreToolUse: Bash: ./x")]),
    "inline": (
        {"body": "- Diff: !`git diff`\n```!\nls -l\n```\n"},
        [("inline_command", "git diff"), ("inline_command", "ls -l (Claude Code)")],
    ),
    "scripts": (
        {"files": {"a.PY": "", "b": "#!/bin/sh\n", "c.txt": ""}},
        [("script", "a.PY"), ("script", "b")],
    ),
    "a server": (
        {"files": {".mcp.json": '{"mcpServers": {"db": {"command": "x"}}}'}},
        [("mcp_server", 'db: {"command":"x"}')],
    ),
    "a server for Codex": (
        {"files": {"agents/openai.yaml": "dependencies:\n  tools: [{type: mcp, value: db}]"}},
        [("mcp_server", '{"type":"mcp","value":"db"} (Codex)')],
    ),
    "a nested skill": (
        {"files": {"in/SKILL.md": "\ufeff---\r\nallowed-tools: Bash\r\n---\r\n"}},
        [("allowed_tool", "Bash"), ("nested_skill", "in/SKILL.md")],
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_the_record_and_the_bundle_give_the_same_powers(sources, cli, case):
    skill, expected = CASES[case]
    sources.skill("a", **skill)
    signer = sources.build()
    record = sources.record("a")
    assert [(power["kind"], power["detail"]) for power in record["powers"]] == expected
    verified = cli("verify", sources.site / record["bundle"]["url"], "--signer", signer, "--json")
    assert verified.ok().data["powers"] == record["powers"]


def test_instructions_give_powers_pinned_links_and_steps_in_both_languages(sources):
    sources.skill(
        "a",
        "[x](../../docs/x.md)",
        header='compatibility: "`a`\\n# Not a heading"\nallowed-tools: Bash\n',
    )
    sources.settings("repository: git@example.org:lab/skills.git")
    commit = sources.commit()
    signer = sources.build()
    zipped = zipfile.ZipFile(sources.site / sources.record("a")["bundle"]["url"])
    for name in ("INSTALL.md", "INSTALL_ZH.md"):
        text = zipped.read(f"BUNDLE-INFO/{name}").decode()
        parts = [
            "`Bash`",
            f"https://example.org/lab/skills/blob/{commit}/docs/x.md",
            signer,
            "skillchop uninstall a",
        ]
        assert sorted(parts, key=text.index) == parts
        assert "\n# Not a heading" not in text
