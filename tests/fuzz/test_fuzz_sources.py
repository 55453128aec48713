"""Only our own errors come out of the readers of plugins, and of a catalog's smaller files."""

import json

import pytest

from fuzzing import assert_accepts_some, changed_json, changed_yaml, damaged, rounds
from license_texts import APACHE, MIT
from skillchop.catalog.discovery import PackageTree
from skillchop.catalog.files.checkout import Checkout
from skillchop.catalog.glossary import read_glossary
from skillchop.catalog.init import initialise
from skillchop.catalog.plugins.read import as_declared, read_plugin
from skillchop.catalog.settings import read_settings
from skillchop.diagnostics import errors_in
from skillchop.errors import Findings, InvalidSource
from skillchop.formats import yaml
from skillchop.formats.readme import opening_of
from skillchop.jobs.pool import JobPool
from skillchop.marketplace.manifests import fitted, restored
from skillchop.marketplace.plugins import Plugin
from skillchop.model.citations import Citation
from skillchop.package.files import PackageFiles
from skillchop.package.kinds import PLUGIN
from skillchop.package.licensing import licensing_of

LANGUAGES = ("en", "zh")
RUN = {"type": "command", "command": "${CLAUDE_PLUGIN_ROOT}/run.sh", "timeout": 5}
HOOKS = {"Stop": [{"matcher": "Bash", "hooks": [RUN]}]}
SERVERS = {"a": {"command": "node", "args": ["./run.sh"]}, "b": {"type": "http", "url": "x"}}
MANIFEST = {
    "name": "tides",
    "displayName": "Tides",
    "version": "1.0.0",
    "description": "Reads tides.",
    "author": {"name": "Ada", "url": "https://example.org/"},
    "license": "MIT",
    "keywords": ["sea"],
    "dependencies": ["moon", {"name": "sun", "marketplace": "sky"}],
    "skills": ["./skills/a"],
    "agents": ["./agents/a.md"],
    "commands": {
        "go": {"source": "./agents/a.md"},
        "say": {"content": "!`ls`", "allowedTools": []},
    },
    "hooks": [HOOKS, "./hooks/hooks.json"],
    "mcpServers": SERVERS,
    "userConfig": {"port": {"type": "string", "title": "Port"}},
    "experimental": {"monitors": [{"name": "log", "command": "tail"}]},
}
MARKETPLACE = {
    "metadata": {"pluginRoot": "./"},
    "plugins": [
        {"name": "tides", "source": "./tides", "agents": ["./b.md"], "hooks": HOOKS},
        MANIFEST | {"name": "ebb", "source": {"source": "local", "path": "tides"}},
        {"name": "all", "source": "./", "skills": ["./tides/skills/a"], "author": "A <a@b.org>"},
        {"name": "far", "source": {"source": "github", "repo": "example/far"}},
    ],
}
PARTS = {
    "hooks/hooks.json": {"description": "d", "modules": ["./run.sh"], "hooks": HOOKS},
    ".mcp.json": {"mcpServers": SERVERS},
    ".lsp.json": {"go": {"command": "gopls", "args": ["serve"]}},
    "monitors/monitors.json": [{"name": "log", "command": "tail", "description": "d"}],
    "settings.json": {"agent": "critic"},
    ".codex-plugin/plugin.json": MANIFEST,
    "package.json": {"name": "tides", "version": "1.0.0"},
    "package-lock.json": {"version": "1.0.0", "packages": {"": {"version": "1.0.0"}}},
}
PROMPT = b"""---
name: a
description: Finds barnacles.
tools: [Read, "Bash(./run.sh:*)"]
disallowedTools: Write
hooks: {Stop: [{hooks: [{type: command, command: y}]}]}
---
Read [this](../README.md), @.env and !`ls`.
"""
README = """---
title: Tides
---
<h1 align="center">Tides</h1>

[English](README.md) | [中文](README_ZH.md) ![badge](https://example.org/a.svg)

## About

> Reads the **tide** tables of [every port](agents/a.md). 它也能读潮汐表：
""".encode()
CITATION = """cff-version: 1.2.0
authors:
  - {family-names: Beethoven, given-names: Ludwig, name-particle: van, name-suffix: Jr}
  - {family-names: 张, given-names: 三}
  - name: Tide & Co
doi: 10.5281/zenodo.1
identifiers: [{type: doi, value: "https://doi.org/10.1/a%20b"}]
""".encode()
GLOSSARY = """schema_version: 1
terms:
  - {en: tide, zh: 潮汐}
  - en: [high water, "flood, rise"]
    zh: 高潮、涨潮
""".encode()
SETTINGS = b"""schema_version: 1
languages: [en, zh]
publisher: {name: {en: Lab, zh: Shi}, link: "https://example.org/", contact: lab@example.org}
install_from: git+https://example.org/a/skillchop@v1
base_url: https://example.org/skills/
marketplace: true
featured: [a, "plugin:tides"]
categories: {sea: {en: Sea}}
publish: all
reviewers: {Security: ["sha256:%s"], Legal: "%s"}
""" % (b"0a" * 32, b"0b" * 32)


@pytest.fixture
def tides(sources):
    for path, value in (PARTS | {".claude-plugin/plugin.json": MANIFEST}).items():
        sources.write(f"tides/{path}", json.dumps(value))
    for path in ("skills/a/SKILL.md", "agents/a.md", "b.md"):
        sources.write(f"tides/{path}", PROMPT)
    sources.write("tides/README.md", README)
    sources.write("tides/run.sh", "#!/bin/sh\n")
    return sources


def require_sound(findings):
    if errors := errors_in(findings):
        raise InvalidSource(*errors)


def read_a_plugin(root, chance):
    """Read one plugin as an installer and a builder do, and fit it to a marketplace."""
    tree = PackageTree.of_folder(root)
    findings = Findings(tree.plugin_finder.problems)
    for found in chance.sample(tree.plugins, min(1, len(tree.plugins))):
        with findings.caught():
            own, _ = tree.take(found, LANGUAGES, findings)
            files = PackageFiles.of({file.name: file for file in own})
            assert files.places.keys() == set(files.powers)
            assert PLUGIN.cost_of(files).always >= 0
            served = fitted(files, Plugin("plugin", "tides", "tides-plugin", "1.0.0-h0", ""))
            package, problems = read_plugin(own, LANGUAGES)
            findings += problems
            if package and not errors_in(findings):
                assert as_declared(package, tree.plugin_of(found), LANGUAGES).description
                assert restored(served).fingerprint == files.fingerprint
    require_sound(findings)


def test_manifest_of_a_plugin(tides):
    def read(chance):
        tides.write("tides/.claude-plugin/plugin.json", changed_json(MANIFEST, chance))
        read_a_plugin(tides.root, chance)

    assert_accepts_some(read)


def test_entries_of_a_marketplace(tides):
    def read(chance):
        tides.write(".claude-plugin/marketplace.json", changed_json(MARKETPLACE, chance))
        read_a_plugin(tides.root, chance)

    assert_accepts_some(read)


def test_parts_of_a_plugin(tides):
    def read(chance):
        path = chance.choice([*PARTS, "agents/a.md", "README.md"])
        file = tides.root / "tides" / path
        before = file.read_bytes()
        if path in PARTS:
            file.write_bytes(changed_json(PARTS[path], chance))
        else:
            file.write_bytes(damaged(before, chance))
        try:
            read_a_plugin(tides.root, chance)
        finally:
            file.write_bytes(before)

    assert_accepts_some(read)


def test_plugins_that_were_offered(sources):
    sources.plugin("tides")
    sources.settings("")
    seen = {"schema_version": 1, "plugins": ["plugin:tides", "plugin:gone"]}

    def read(chance):
        sources.write("catalog/plugins.seen.json", changed_json(seen, chance))
        initialise(sources.root, pool)

    with JobPool() as pool:
        assert_accepts_some(read)


def test_glossary(sources):
    def read(chance):
        sources.write("catalog/glossary.yaml", changed_yaml(GLOSSARY, chance))
        lines = read_glossary(Checkout(sources.root), findings := Findings())
        require_sound(findings)
        assert all(line.count(" = ") == 1 and "\n" not in line for line in lines)

    assert_accepts_some(read)


def test_settings(sources):
    def read(chance):
        sources.write("catalog/site.yaml", changed_yaml(SETTINGS, chance))
        settings = read_settings(Checkout(sources.root), findings := Findings())
        assert settings.languages
        require_sound(findings)

    assert_accepts_some(read)


def test_a_citation_file_gives_only_warnings(sources):
    for chance in rounds():
        sources.write("CITATION.cff", changed_yaml(CITATION, chance))
        credit = read_settings(Checkout(sources.root), findings := Findings()).credit
        assert errors_in(findings) == []
        work = {"title": "T", "version": None, "date": None, "address": None, "fingerprint": "0"}
        entry = Citation(authors=credit.authors, doi=credit.doi, **work).as_bibtex()
        assert entry.count("{") == entry.count("}")


def test_licences():
    for chance in rounds():
        declared = damaged(b"Apache-2.0 OR MIT (see ./LICENSE)", chance).decode(errors="replace")
        manifest = json.dumps({"name": "a", "license": declared}).encode()
        text = damaged(chance.choice([APACHE, MIT]).encode(), chance)
        files = PackageFiles.of({".claude-plugin/plugin.json": manifest, "LICENSE": text})
        [file] = licensing_of("plugin:a", files).own
        assert file.name in (None, "Apache-2.0", "MIT")


def test_opening_of_a_readme():
    for chance in rounds():
        opening = opening_of(damaged(README, chance).decode(errors="replace"))
        assert len(opening) <= 300
        assert yaml.parse(f"a: {yaml.quoted(opening)}", "").text == {"a": opening}
