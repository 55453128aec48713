"""Only our own errors come out of our readers."""

import base64
import json
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import pytest

from fuzzing import (
    assert_accepts_some,
    changed_json,
    changed_yaml,
    damaged,
    reshaped,
    reshaped_object,
    rounds,
)
from skillchop.bundle import archive, manifest
from skillchop.bundle.check import open_zip
from skillchop.catalog import imports
from skillchop.catalog.collections.read import read_collections, with_collections
from skillchop.catalog.files.checkout import Checkout
from skillchop.catalog.files.selection import Selector
from skillchop.catalog.groups.keep import keep_groups
from skillchop.catalog.leaks.secrets import secrets_in
from skillchop.catalog.load import load
from skillchop.catalog.skills.read import read_skill
from skillchop.client.state import catalogs
from skillchop.diagnostics import errors_in
from skillchop.errors import Findings, InvalidSource, SkillchopError
from skillchop.fs import environment
from skillchop.fs.files import digest_of
from skillchop.git.fetch import Remotes
from skillchop.index import packs
from skillchop.jobs.pool import JobPool
from skillchop.model.index import SEARCH_INDEX
from skillchop.model.published import Link
from skillchop.package import layout
from skillchop.package.files import PackageFiles
from skillchop.publish.imports import addresses
from skillchop.releases import keys
from skillchop.releases.history import read_history
from skillchop.search.entries import FACETS
from skillchop.search.index import SearchIndex
from skillchop.search.ranking import rank
from skillchop.tools.sources import find_tool
from skillchop.tools.tasks.task import Task, prepare
from skillchop.trust import envelope, statements
from skillchop.trust.root import verify_root
from support import FUZZ_ROUNDS

SKILL = b"""---
name: a
description: "Does: things"
allowed-tools: [Read, Bash(git:*)]
hooks:
  Stop: [{matcher: x, hooks: [{type: command, command: y}]}]
metadata:
  version: 1.10
  tags: a, b
  aliases: [old]
  language: en
---
# Title <b>x</b> [link](a%20b.md#c) ![i](<//x y>) `scripts/a.py` !`ls` $x$ [^1]
"""
COLLECTIONS = b"""schema_version: 1
collections:
  - id: one  # Ours.
    title: {en: One, zh: Yi}
    not_published: {agents: 2}
    members: ["skill:*", "!b"]
  - id: two
    members:
      - a
"""
IMPORTS = b"""schema_version: 1
imports:
  a:  # Reviewed.
    kind: git
    address: https://example.org/skills.git
    ref: 1.10
    path: skills/a
    fingerprint: sha256:%s
""" % (b"0a" * 32)
SKILL_IGNORE = b"# Notes\n./evals/  # private\n**/*.[l-o]og\n!keep.log\ndata\\raw\n"
PLUGIN = {"name": "two", "source": "./", "skills": ["./skills/b"], "author": {"name": "Lab"}}
PLUGIN_PARTS = {"agents": ["./a.md"], "hooks": {"Stop": [{"hooks": [{}]}]}, "mcpServers": {"x": {}}}
MARKETPLACE = {
    "metadata": {"pluginRoot": "./"},
    "plugins": [
        PLUGIN | PLUGIN_PARTS,
        {"name": "three", "source": {"source": "local", "path": "skills"}, "description": "d"},
        {"name": "far", "source": {"source": "github", "repo": "example/far"}},
    ],
}


@pytest.fixture
def with_history(sources):
    sources.skill("a", version="1", files={"run.sh": "#!/bin/sh\n"})
    sources.create_key()
    sources.commit()
    sources.run("release", "--yes").ok()
    sources.run("yank", "a@1", "--reason", "r", "--yes").ok()
    sources.run("key", "rotate", "--yes").ok()
    sources.skill("a", version="2", files={"run.sh": "#!/bin/sh\n"})
    sources.build()
    sources.key = keys.signing_for(sources.root, preview=False).key
    return sources


def test_frontmatter(sources):
    accepted = 0
    for chance in rounds():
        sources.write("SKILL.md", data := damaged(SKILL, chance))
        skill, problems = read_skill((Checkout(sources.root).file("SKILL.md"),), ("en", "zh"))
        assert skill or problems
        accepted += skill is not None
        files = PackageFiles.of({"SKILL.md": data})
        assert files.places.keys() == set(files.powers)
    assert 0 < accepted < FUZZ_ROUNDS


def test_bundle(with_history):
    data = with_history.bundle("a").read_bytes()
    good = open_zip(data, "a.zip")
    for chance in rounds():
        with suppress(SkillchopError):
            assert open_zip(damaged(data, chance), "a.zip").files == good.files


def test_bundle_from_a_signer_who_signs_nonsense(with_history):
    good = open_zip(with_history.bundle("a").read_bytes(), "")

    def signed_envelope(statement, chance):
        if chance.random() < 0.5:
            statement = replace(statement, predicate=reshaped_object(statement.predicate, chance))
        return envelope.sign(statement, with_history.key)

    for chance in rounds():
        files = {name: data for name, data in good.files.each_file() if name != layout.MANIFEST}
        files[layout.PROVENANCE] = signed_envelope(
            envelope.parse_unverified(files[layout.PROVENANCE]), chance
        )
        listed = manifest.statement_for(
            "a", {name: digest_of(data) for name, data in files.items()}
        )
        files[layout.MANIFEST] = signed_envelope(listed, chance)
        with suppress(SkillchopError):
            opened = open_zip(archive.write(PackageFiles.of(files, frozenset({"run.sh"}))), "")
            assert opened.files.content_digests == good.files.content_digests
            assert opened.files.powers == good.files.powers


def test_envelope(with_history):
    signed_envelope = (with_history.site / "api/v1/index.sigstore.json").read_bytes()
    good, statement = verify_root(signed_envelope), envelope.parse_unverified(signed_envelope)
    for chance in rounds():
        for changed in (
            damaged(signed_envelope, chance),
            json.dumps(reshaped(json.loads(signed_envelope), chance)).encode(),
        ):
            with suppress(SkillchopError):
                assert verify_root(changed) == good
        nonsense = replace(statement, predicate=reshaped_object(statement.predicate, chance))
        with suppress(SkillchopError):
            assert verify_root(envelope.sign(nonsense, with_history.key)).key == good.key


def test_release_file(with_history):
    files = {
        path: path.read_bytes()
        for path in sorted(with_history.root.glob("catalog/releases/*/*.json"))
    }
    good = read_history(with_history.root, "lab", with_history.key.public, Findings())
    for chance in rounds():
        path, data = chance.choice(list(files.items()))
        document = json.loads(data)
        resigned = statements.sign(reshaped_object(document["statement"], chance), with_history.key)
        for changed in (damaged(data, chance), json.dumps(reshaped(document, chance)).encode()):
            path.write_bytes(changed)
            history = read_history(
                with_history.root, "lab", with_history.key.public, found := Findings()
            )
            assert found or history.releases == good.releases
        path.write_text(json.dumps(resigned))
        read_history(with_history.root, "lab", with_history.key.public, Findings())
        path.write_bytes(data)


@pytest.fixture
def two_skills(sources):
    sources.skill("a", files={"evals/x.log": "", "keep.log": ""})
    sources.skill("b")
    with JobPool() as pool:
        return load(sources.root, pool).catalog


def add_groups(sources, two_skills):
    """Do as `init` does, and check that what it would write can be read again."""
    grouping = keep_groups(Checkout(sources.root), two_skills.skills, two_skills.settings)
    if text := grouping.files.get("catalog/collections.yaml"):
        sources.write("catalog/collections.yaml", text)
        findings = Findings()
        read_collections(Checkout(sources.root), findings)
        assert errors_in(findings) == [], text
    if grouping.problems:
        raise InvalidSource(*grouping.problems)


def test_collections(sources, two_skills):
    sources.write(".claude-plugin/marketplace.json", json.dumps(MARKETPLACE))

    def read(chance):
        sources.write("catalog/collections.yaml", changed_yaml(COLLECTIONS, chance))
        declarations = read_collections(Checkout(sources.root), findings := Findings())
        with_collections(two_skills, declarations, findings, is_whole=True)
        add_groups(sources, two_skills)

    assert_accepts_some(read)


def test_marketplace(sources, two_skills):
    def read(chance):
        sources.write("catalog/collections.yaml", COLLECTIONS)
        sources.write(".claude-plugin/marketplace.json", changed_json(MARKETPLACE, chance))
        add_groups(sources, two_skills)

    assert_accepts_some(read)


def test_other_manifests(sources, two_skills):
    seen = {"two": {"skills": ["a"], "not_published": {"agents": 1}}}
    manifests = {
        "skills.sh.json": {"groupings": [{"title": "One", "description": "d", "skills": ["b"]}]},
        ".claude-plugin/plugin.json": PLUGIN | PLUGIN_PARTS,
        "catalog/collections.seen.json": {"schema_version": 1, "groups": seen},
    }
    sources.write(".claude-plugin/marketplace.json", json.dumps(MARKETPLACE))

    def read(chance):
        sources.write("catalog/collections.yaml", COLLECTIONS)
        for path, document in manifests.items():
            sources.write(path, json.dumps(document))
        path, document = chance.choice(list(manifests.items()))
        sources.write(path, changed_json(document, chance))
        add_groups(sources, two_skills)

    assert_accepts_some(read)


def test_address_of_a_source(tmp_path, monkeypatch):
    monkeypatch.setenv("GIT_ALLOW_PROTOCOL", "file")
    forms = [
        b"https://me:pw@github.com:443/a/b.git?x#y",
        b"git@[::1]:a/b",
        b"a/b",
        b"~/a",
        b"ssh://a/",
    ]

    def read(chance):
        typed = damaged(chance.choice(forms), chance).replace(b"\0", b"")
        typed = typed.decode(errors="surrogateescape")
        address = addresses.parse(typed, tmp_path, None, Remotes())
        assert "me:pw@" not in f"{address.recorded} {address.on_a_forge} {address.may_be_a_site}"
        entry = imports.Import(kind="git", address=typed, path=".", fingerprint="")
        addresses.address_of(entry, tmp_path)

    assert_accepts_some(read)


def test_secrets():
    token = b"ghp" + b"_" + b"k9Qz7Lm2" * 4 + b"T4vB"
    forms = [token.hex().encode(), token.hex(" ").encode(), base64.encodebytes(token * 2)]
    forms += [b"db://a:k7%78\\u0032@10.0.0.7 Server=a.org;Pwd={b}}c};&#95;"]
    counts = {len(secrets_in(damaged(chance.choice(forms), chance))) for chance in rounds()}
    assert {0, 1} <= counts


def test_imports(sources):
    new = imports.Import(kind="folder", address="x", path=".", fingerprint=digest_of(b""))

    def read(chance):
        sources.write("catalog/imports.yaml", data := changed_yaml(IMPORTS, chance))
        before = imports.read_imports(Checkout(sources.root))
        changed = {chance.choice("ab"): new}
        sources.write(before.path, imports.edited(data.decode(), before.path, changed))
        assert imports.read_imports(Checkout(sources.root)).entries == before.entries | changed

    assert_accepts_some(read)


def test_skillignore(sources, two_skills):
    def read(chance):
        sources.write("skills/a/.skillignore", damaged(SKILL_IGNORE, chance))
        selection = Selector(Checkout(sources.root)).select("skills/a", "skills/a/SKILL.md")
        assert "skills/a/SKILL.md" in selection.paths

    assert_accepts_some(read)


def test_task(example, monkeypatch):
    monkeypatch.chdir(example.root)
    tool = find_tool("pm25_daily_summary", example.root)
    table = "skills/pm25-daily/assets/example.csv"
    task = {"input_csv": table, "stamp": "end", "utc_offset": 8.0, "output_csv": "out/days.csv"}

    def read(chance):
        example.write("task.json", changed_json(task, chance))
        prepared = prepare(tool, Task.read(Path("task.json")), "run")
        assert prepared.input_digest(prepared.input_digests())
        assert not any("\0" in argument for argument in prepared.invocation().arguments)

    assert_accepts_some(read)


def test_search_index_from_a_signer_who_signs_nonsense(example):
    example.build()
    root = json.loads((example.site / "api/v1/index.json").read_bytes())
    head = Link(**root["extensions"][SEARCH_INDEX.key])
    urls = set()

    def search(fetch):
        index = SearchIndex(head, fetch)
        entries = rank("daily emision 空气 pm2", index).entries
        return index.cards(entries), [index.facet(name) for name in FACETS]

    def fetch(link):
        urls.add(link.url)
        return (example.site / link.url).read_bytes()

    assert search(fetch)[0]

    def read(chance):
        url = chance.choice([head.url, chance.choice(sorted(urls))])
        data = changed_json(json.loads((example.site / url).read_bytes()), chance)

        def fetch_changed(link):
            if link.url not in urls:
                raise SkillchopError("not_found", "the site has no such file")
            return data if link.url == url else fetch(link)

        search(fetch_changed)

    assert_accepts_some(read)


def test_pack_of_records():
    records = [{"id": "a", "tags": ["x"]}, {"id": "b"}]
    counts = {len(list(packs.records_in(changed_json(records, chance)))) for chance in rounds()}
    assert {0, 2} <= counts


def test_named_catalogs():
    catalogs.add(catalogs.NamedCatalog("lab", "https://example.org/", "lab", "LAB_TOKEN"))
    file = environment.catalogs_file()
    stored = json.loads(file.read_bytes())

    def read(chance):
        file.write_bytes(changed_json(stored, chance))
        environment.for_child_process()
        catalogs.address_of("lab")

    assert_accepts_some(read)
