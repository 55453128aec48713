"""Only our own errors come out of what reads addresses, repositories, logins and requests."""

import base64
import hashlib
import json
import os
import zlib
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from itertools import islice

import pytest

from fuzzing import assert_accepts_some, changed_json, damaged, reshaped_object, rounds
from git_server import git
from skillchop.client.addresses import parse_address
from skillchop.client.catalog import open_source
from skillchop.client.catalog_set import open_one
from skillchop.client.connection import TrustSession
from skillchop.client.http.tokens import NO_TOKENS, Credentials
from skillchop.client.unsigned.index import UnsignedIndex, kept_index
from skillchop.errors import SkillchopError
from skillchop.fs import environment
from skillchop.git.fetch import RemoteRepository, Remotes
from skillchop.git.transfer import Transfer
from skillchop.hosts.settings import enabled_by
from skillchop.index.versions import versions_of
from skillchop.mcp.resources import read_resource
from skillchop.mcp.skills import ServedSkills
from skillchop.model import Kind
from skillchop.model.addresses import normal_form
from skillchop.trust import SignatureError, SigningKey, envelope, reviews
from support import FUZZ_ROUNDS

SKILL = b"---\nname: a\ndescription: About a.\nmetadata: {version: 1.10, requires: b}\n---\nDo.\n"
COMMIT = b"0a" * 20
ODD_NAMES = b".. .git a/b /a a\\b \xff a\nb a\tb A run.bat .gitattributes catalog".split(b" ")


def as_typed(data):
    """No argument of a command can hold a NUL."""
    return os.fsdecode(data.replace(b"\0", b""))


def fewer_rounds(share):
    """For a reader that starts git, or reads a whole catalog."""
    return islice(rounds(), FUZZ_ROUNDS // share)


@contextmanager
def opened(address):
    trust = TrustSession()
    with closing(trust.remotes), open_source(address, trust) as catalog:
        yield catalog


def test_address(tmp_path, monkeypatch):
    monkeypatch.setattr(RemoteRepository, "refs", lambda _: {"refs/heads/v/1": COMMIT.decode()})
    forms = [
        b"https://me:pw@github.com:443/a/b.git?x#y",
        b"https://github.com/a/b/tree/v/1/skills/a%20b/SKILL.md",
        b"https://example.org/g/h/r/-/blob/main/x",
        b"https://[::1]:8000/skills/index.html",
        b"git+ssh://me:pw@example.org:22/a#v1",
        *(b"github:a/b#v1", b"git@example.org:a/b", b"folder:.", b"~/a", b"a" * 254),
        tmp_path.as_uri().encode(),
    ]

    def read(chance):
        typed = as_typed(damaged(chance.choice(forms), chance))
        address = parse_address(typed, Remotes(), chance.choice([None, None, "v1"])).address
        assert "me:pw@" not in address + normal_form(address)

    assert_accepts_some(read)


def test_list_of_refs(monkeypatch):
    names = b"HEAD", b"refs/heads/main", b"refs/tags/v1", b"refs/tags/v1^{}"
    listing = b"".join(b"%b\t%b\n" % (COMMIT, name) for name in names)
    monkeypatch.setattr(Transfer, "__init__", lambda *_: None)
    monkeypatch.setattr(Transfer, "end", lambda _: None)

    def read(chance):
        answer = os.fsdecode(damaged(listing, chance))
        monkeypatch.setattr(Transfer, "wait", lambda _: answer)
        with closing(Remotes()) as remotes:
            commit = remotes.at("file:///nowhere").commit_of(chance.choice([None, "main", "v1"]))
        assert len(bytes.fromhex(commit)) == 20

    assert_accepts_some(read)


def write_object(repository, kind, data):
    """Store any bytes as an object, even those that git itself would not write."""
    whole = b"%b %d\0%b" % (kind, len(data), data)
    name = hashlib.sha1(whole).hexdigest()
    file = repository / "objects" / name[:2] / name[2:]
    file.parent.mkdir(exist_ok=True)
    file.write_bytes(zlib.compress(whole))
    return bytes.fromhex(name)


def write_odd_tree(repository, chance, entries):
    """Write a tree of these entries, and sometimes of one more that is odd."""
    if chance.random() < 0.6:
        names = [
            b"..",
            b".git",
            b"a/b",
            b"/a",
            b"a\\b",
            b"\xff",
            b"a\nb",
            b"a\tb",
            b"A",
            b"run.bat",
        ]
        names += [b".gitattributes", b"catalog", b"LICENSE", *(name for _, name, _ in entries)]
        content = chance.choice([b"..", b".", b"/etc", b"SKILL.md", b"\0", b"* eol=crlf", b""])
        mode = chance.choice([b"100644", b"100755", b"100664", b"120000", b"120000", b"160000"])
        odd = mode, chance.choice(names), write_object(repository, b"blob", content)
        if chance.random() < 0.3:
            odd = chance.choice(entries)[0], odd[1], chance.choice(entries)[2]
        entries.insert(chance.randint(0, len(entries)), odd)
    return write_object(repository, b"tree", b"".join(b"%b %b\0%b" % each for each in entries))


def test_tree_of_a_commit(tmp_path):
    git(tmp_path, "init", "--bare", "--quiet", "odd.git")
    repository = tmp_path / "odd.git"
    listed = 0
    for chance in fewer_rounds(20):
        entry = b"100644", b"SKILL.md", write_object(repository, b"blob", SKILL)
        for folder in (b"a", b"skills", b""):
            entry = b"40000", folder, write_odd_tree(repository, chance, [entry])
        who = b"A <a@example.org> %d +0000" % chance.choice([0, 10**9, 10**11 - 1, 10**19])
        text = b"tree %b\nauthor %b\ncommitter %b\n\nOdd\n" % (entry[2].hex().encode(), who, who)
        commit = write_object(repository, b"commit", text).hex()
        (repository / "refs/heads/main").write_bytes(f"{commit}\n".encode())
        with suppress(SkillchopError), opened(f"git+{repository.as_uri()}") as catalog:
            catalog.date()
            for item in catalog.index().items(Kind.SKILL):
                record = catalog.skill(item.id)
                for name, _ in catalog.files(record, versions_of(record)[0]).each_file():
                    assert not {"", ".", "..", ".git"} & set(name.split("/"))
                listed += 1
    assert listed


def test_kept_index(sources):
    sources.skill("a")
    commit = sources.commit()
    with opened(f"git+{sources.root.as_uri()}") as catalog:
        catalog.index()
    [file] = environment.cache_folder().glob("repositories/*/derived/*")
    good = file.read_bytes()
    index = kept_index(file, commit, UnsignedIndex)
    assert index
    for chance in rounds():
        file.write_bytes(damaged(good, chance))
        assert kept_index(file, commit, UnsignedIndex) in (None, index)


def test_release_log_of_a_folder(sources):
    sources.skill("a", version="1")
    sources.create_key()
    sources.release()
    sources.yank("a@1")
    files = {file: json.loads(file.read_bytes()) for file in sources.root.glob("*/*/a/*.json")}
    statuses = set()
    for chance in fewer_rounds(10):
        file = chance.choice(sorted(files))
        too_deep = b'{"x": %b' % (b"[" * 100_000)
        file.write_bytes(chance.choice([too_deep, *[changed_json(files[file], chance)] * 9]))
        with opened(f"folder:{sources.root}") as catalog:
            statuses.add(catalog.skill("a").status)
        file.write_text(json.dumps(files[file]))
    assert {"yanked"} < statuses


def test_netrc(home):
    text = b'# x\nmachine a login "b c" password d\\ e\nmacdef m\nx\n\ndefault login f password g\n'

    def read(chance):
        (home / ".netrc").write_bytes(damaged(text, chance))
        credentials = Credentials("https://a/", NO_TOKENS)
        credentials.answer_basic_challenge()
        for header in credentials.headers.values():
            assert b":" in base64.b64decode(header.removeprefix("Basic "), validate=True)

    assert_accepts_some(read)


@pytest.mark.parametrize("file_name", ["settings.json", ".mcp.json", "config.toml"])
def test_settings_of_a_host(file_name):
    settings = {
        "hooks": {"Stop": [{"hooks": []}]},
        "plugin": [["a", {}], {"source": "https://me:pw@x/b?k"}],
        "mcp": {"a": {"enabled": False}},
        "skills": {"paths": ["a"], "urls": ["b"]},
    }
    toml = b'notify = ["x"]\nwhen = 2026-01-01\n[mcp_servers.a]\nb = 1.0\n[[skills.paths]]\n'
    parsed = 0
    for chance in rounds():
        data = changed_json(settings, chance)
        if file_name.endswith(".toml"):
            data = damaged(toml, chance)
        try:
            enabled = enabled_by(data.decode(errors="replace"), file_name)
        except ValueError:
            continue
        assert all(b"\0" not in each.name.encode() for each in enabled)
        parsed += 1
    assert 0 < parsed < FUZZ_ROUNDS


def test_review_from_a_reviewer_who_signs_nonsense(sources):
    sources.skill("a", files={"run.sh": "#!/bin/sh\n"})
    sources.review("a", "-m", "Read", "--attach", sources.write("scan.txt", "Clean"))
    [file] = sources.root.glob("catalog/reviews/a/*.json")
    good = file.read_bytes()
    key = SigningKey.generate()
    statement = envelope.parse_unverified(good)
    predicate = statement.predicate | {"public_key": key.public.pem.decode()}
    accepted = 0
    for chance in rounds():
        with suppress(SignatureError):
            assert reviews.verify(damaged(good, chance)) == reviews.verify(good)
        nonsense = replace(statement, predicate=reshaped_object(predicate, chance))
        with suppress(SignatureError):
            assert reviews.verify(envelope.sign(nonsense, key)).reviewer == key.public.signer
            accepted += 1
    assert 0 < accepted < FUZZ_ROUNDS


def test_requests_for_skills(sources):
    sources.skill("a", version="1", requires="b", files={"x y.md": "X"})
    sources.skill("b")
    sources.collections({"c": ["a"]})
    words = [b"a", b"a@1", b"*", b"@c", b"plugin:a"]
    addresses = [b"skill://a/SKILL.md", b"skill://a/x%20y.md"]
    resources = [b"skillchop://catalog/skills/a/documents/SKILL.md?offset=1"]
    resources += [b"skillchop://catalog/skills?collection=c&cursor=0-1"]

    def request(forms, chance):
        return damaged(chance.choice(forms), chance).decode(errors="replace")

    with open_one(f"folder:{sources.root}", TrustSession(), follows_deploys=True) as catalogs:
        skills = ServedSkills(catalogs, ["*"], say=lambda line: None)

        def read(chance):
            with suppress(SkillchopError):
                typed = as_typed(damaged(chance.choice(words), chance))
                ServedSkills(catalogs, [typed], say=lambda line: None).list_all()
            with suppress(SkillchopError):
                read_resource(catalogs, request(resources, chance), runs_tools=False)
            ask = chance.choice([skills.get, skills.read])
            ask(request(addresses, chance)).model_dump_json()

        assert_accepts_some(read)


def test_frontmatter_of_a_served_skill(sources):
    header = b"x: [2026-01-01, .nan, !!binary eA==, 1e999, {1: 2}, 99999999999999999999]\n"
    served = 0
    for chance in fewer_rounds(10):
        more = damaged(chance.choice([header, b"x: y\n"]), chance)
        sources.write("skills/a/SKILL.md", SKILL.replace(b"metadata", more + b"\nmetadata"))
        with open_one(f"folder:{sources.root}", TrustSession()) as catalogs:
            listing = ServedSkills(catalogs, ["*"], say=lambda line: None).list_all()
        served += len(json.loads(listing.model_dump_json())["skills"])
    assert served
