"""A policy's file and its rules, as tables. `tests/install/test_policy.py` has the commands."""

import codecs
import json
import os
import re

import pytest
from msgspec import structs

from skillchop.errors import InvalidSource
from skillchop.model import Kind
from skillchop.model.releases import Origin
from skillchop.model.reviews import Review, ReviewVerdict
from skillchop.package.files import PackageFiles
from skillchop.policy import files, layers
from skillchop.policy.dossier import Dossier
from skillchop.policy.subjects import subject_of
from support import REPOSITORY

ANN, BOB, EVE, LAB, NEW = (f"sha256:{digit * 64}" for digit in "abc12")
NAME = "skillchop.policy.yaml"
SITE = Origin("lab", LAB, "https://lab.example/", preview=False)
HOOKS = {"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "date"}]}]}}


def package(more=None, executables=(), header="", body="Do it.\n"):
    texts = {"SKILL.md": f"---\nname: a\ndescription: A.\n{header}---\n{body}", **(more or {})}
    return PackageFiles.of({name: text.encode() for name, text in texts.items()}, executables)


def plugin(manifest, **more):
    texts = {".claude-plugin/plugin.json": manifest, **more}
    contents = {name: text.encode() for name, text in texts.items()}
    return PackageFiles.of(contents | {"skills/other/SKILL.md": PLAIN.require("SKILL.md")})


PLAIN = package()
SCRIPT = package({"run.sh": "echo\n"})
KIT = plugin('{"name": "kit"}')


def review(of=SCRIPT, by=ANN, verdict="approved", criteria="security", day=1, kind=Kind.SKILL):
    return Review(
        name="a",
        label="1",
        content=of.content(kind),
        criteria=criteria,
        verdict=ReviewVerdict(verdict),
        note="",
        date=f"2027-01-0{day}T00:00:00Z",
        attachments=(),
        reviewer=by,
    )


def subject(files=SCRIPT, name="a", origin=SITE, reviews=(), **dossier):
    return subject_of(name, "1", files, origin, Dossier(reviews=tuple(reviews), **dossier))


@pytest.fixture
def rulebook(home, tmp_path):
    """Write each layer's rules, and return all that bind the project."""
    folders = {"machine": files.MACHINE_FOLDER, "user": home / "skillchop/config"}

    def read(**rules_by_layer):
        for layer, rules in rules_by_layer.items():
            folder = folders.get(layer, tmp_path)
            folder.mkdir(parents=True, exist_ok=True)
            (folder / NAME).write_text(json.dumps({"schema_version": 1, **rules}))
        return layers.for_installs(tmp_path)

    return read


def broken(rulebook, subject):
    refusal = rulebook.refusal_of(subject)
    return [breach.rule for breach in refusal.breaches] if refusal else []


def needs(**more):
    return {"reviews": [{"criteria": "security", "reviewers": [ANN, BOB], **more}]}


ACME = "https://github.com/acme/*"


@pytest.mark.parametrize(
    ("rule", "address", "to_read"),
    [
        (ACME, "https://github.com/acme/tools", "https://github.com/acme/tools"),
        (ACME, "git@github.com:ACME/Tools.git#dev", "https://github.com/acme/tools.git"),
        (ACME, "ssh://git@github.com:22/acme/tools/", "https://github.com/acme/tools"),
        (ACME, "http://github.com/acme/a/b", "https://github.com/acme/a/b"),
        (ACME, "https://github.com/acme/%252e%252e/x", "https://github.com/acme/%252e%252e/x"),
        (ACME, "https://github.com/acme", None),
        (ACME, "https://github.com/acme-evil/tools", None),
        (ACME, "https://github.com/acme/../evil/tools", None),
        (ACME, "https://github.com/acme/%2E%2E/evil/tools", None),
        (ACME, "https://github.com.evil.example/acme/tools", None),
        (ACME, "https://github.com@evil.example/acme/tools", None),
        (ACME, "https://evil.example/github.com/acme/tools", None),
        (ACME, "file://github.com/acme/tools", None),
        ("github:Acme", "https://github.com/acme/tools", "https://github.com/Acme/tools"),
        ("github:acme", "https://github.com/acme-evil/tools", None),
        ("git@github.com:acme/t.git/", "https://github.com/acme/t", "git@github.com:acme/t.git"),
        ("git@github.com:acme/t", "https://github.com/acme/t2", None),
        ("git@git.example:*/x-*", "https://git.example/a/x-1", "git@git.example:a/x-1"),
        ("git@git.example:*/x-*", "https://git.example/a/y/x-1", None),
        ("/srv/git/*", "file:///srv/git/a", "file:///srv/git/a"),
        (f"{ACME}#v1", "https://github.com/acme/a#v1", "https://github.com/acme/a#v1"),
    ],
)
def test_repositories_match_by_whole_segments(rulebook, rule, address, to_read):
    rules = rulebook(project={"sources": [{"git": rule}]})
    origin = Origin("x", "", f"git+{address}", preview=False)
    assert broken(rules, subject(origin=origin)) == ([] if to_read else ["sources"])
    [source] = rules.policies[0].sources
    assert source.address_to_read(origin.address) == (to_read and f"git+{to_read}")


def unsigned(address):
    return subject(origin=Origin("x", "", address, preview=False))


def denies(**lists):
    return {"deny": lists}


def link(subject):
    return structs.replace(subject, is_link=True)


LISTED = {"sources": [{"catalog": "https://lab.example/", "signer": LAB}, {"folder": "/srv/a"}]}
ROTATED = Origin("lab", NEW, "https://lab.example/", preview=False)
REJECTED = review(verdict="rejected", day=2)
IN_KIT = ((KIT.content(Kind.PLUGIN), PLAIN.content(Kind.SKILL)),)
KIT_APPROVED = review(KIT, kind=Kind.PLUGIN)
MANIFEST = ".claude-plugin/plugin.json"
NO_HOOK = denies(powers=["hook"])
RULES = {
    "no rules": ({}, subject(), None),
    "a listed catalog": (LISTED, subject(), None),
    "its mirror": (LISTED, subject(origin=Origin("lab", LAB, "/mnt/copy", False)), None),
    "its lone bundle": (LISTED, subject(origin=Origin("lab", LAB, None, False)), None),
    "its next key": (LISTED, subject(origin=ROTATED, keys=(LAB, NEW)), None),
    "another key at its address": (LISTED, subject(origin=ROTATED), "sources"),
    "a repository at its address": (LISTED, unsigned("git+https://lab.example"), "sources"),
    "below a folder": (LISTED, unsigned("folder:/srv/a/b"), None),
    "beside a folder": (LISTED, unsigned("folder:/srv/ab"), "sources"),
    "no source": ({"sources": []}, subject(), "sources"),
    "another ref": ({"sources": [{"git": f"{ACME}#v1"}]}, unsigned(f"git+{ACME[:-1]}a"), "sources"),
    "approved": (needs(), subject(reviews=[review()]), None),
    "in another case": (needs(criteria="Security"), subject(reviews=[review()]), None),
    "unreviewed": (needs(), subject(PLAIN), "reviews"),
    "an unlisted key": (needs(), subject(reviews=[review(by=EVE)]), "reviews"),
    "other content": (needs(), subject(reviews=[review(PLAIN)]), "reviews"),
    "other modes": (
        needs(),
        subject(package({"run.sh": "echo\n"}, ["run.sh"]), reviews=[review()]),
        "reviews",
    ),
    "other criteria": (needs(), subject(reviews=[review(criteria="style")]), "reviews"),
    "another kind": (needs(), subject(reviews=[review(kind=Kind.PLUGIN)]), "reviews"),
    "rejected later": (needs(), subject(reviews=[REJECTED, review()]), "reviews"),
    "a tie": (needs(), subject(reviews=[REJECTED, review(day=2)]), "reviews"),
    "approved again": (needs(), subject(reviews=[REJECTED, review(day=3)]), None),
    "one of two rejects": (needs(), subject(reviews=[REJECTED, review(by=BOB, day=3)]), "reviews"),
    "a stranger rejects": (
        needs(),
        subject(reviews=[review(), review(by=EVE, verdict="rejected")]),
        None,
    ),
    "a damaged review": (needs(), subject(reviews=[review()], fault="cut off"), "reviews"),
    "no powers": (needs(only_with_powers=True), subject(PLAIN), None),
    "powers": (needs(only_with_powers=True), subject(), "reviews"),
    "no powers, rejected": (
        needs(only_with_powers=True),
        subject(PLAIN, reviews=[review(PLAIN, verdict="rejected")]),
        "reviews",
    ),
    "a link": (needs(only_with_powers=True), link(subject(PLAIN)), "reviews"),
    "its plugin is approved": (
        needs(),
        subject(PLAIN, reviews=[KIT_APPROVED], plugins=IN_KIT),
        None,
    ),
    "another's plugin is": (needs(), subject(reviews=[KIT_APPROVED], plugins=IN_KIT), "reviews"),
    "its skill is approved": (
        needs(),
        subject(KIT, "plugin:kit", reviews=[review(PLAIN)]),
        "reviews",
    ),
    "its skill is rejected": (
        needs(),
        subject(KIT, "plugin:kit", reviews=[KIT_APPROVED, review(PLAIN, verdict="rejected")]),
        "reviews",
    ),
    "another power": (NO_HOOK, subject(), None),
    "a link could gain it": (NO_HOOK, link(subject()), "deny.powers"),
    "a hook": (NO_HOOK, subject(package(header=f"hooks: {HOOKS['hooks']}\n")), "deny.powers"),
    "in a manifest": (NO_HOOK, subject(package({MANIFEST: json.dumps(HOOKS)})), "deny.powers"),
    "in a broken manifest": (NO_HOOK, subject(package({MANIFEST: "{,"})), "deny.powers"),
    "in a broken header": (NO_HOOK, subject(package(header="hooks: [\n")), "deny.powers"),
    "as a module": (
        NO_HOOK,
        subject(plugin("{}", **{"hooks/hooks.json": '{"modules": ["a.js"]}'}), "plugin:kit"),
        "deny.powers",
    ),
    "as users see it": (
        denies(powers=["Attachment"]),
        subject(package(body="Read @.env now.\n")),
        "deny.powers",
    ),
    "another name": (denies(names=["a-*", "plugin:a"]), subject(), None),
    "a pattern": (denies(names=["*-BETA"]), subject(name="a-beta"), "deny.names"),
    "a former name": (denies(names=["old"]), subject(former_names=("old",)), "deny.names"),
    "a plugin's id": (denies(names=["kit"]), subject(KIT, "plugin:kit"), "deny.names"),
    "a plugin's skill": (denies(names=["a"]), subject(KIT, "plugin:kit"), "deny.names"),
    "a skill as plugin": (
        denies(names=["plugin:*"]),
        subject(package({MANIFEST: "{}"})),
        "deny.names",
    ),
    "other files": (denies(fingerprints=[PLAIN.fingerprint]), subject(), None),
    "these files": (
        denies(fingerprints=[PLAIN.fingerprint[7:].upper()]),
        subject(PLAIN),
        "deny.fingerprints",
    ),
    "in a plugin": (
        denies(fingerprints=[PLAIN.fingerprint]),
        subject(KIT, "plugin:kit"),
        "deny.fingerprints",
    ),
}


@pytest.mark.parametrize("case", RULES)
def test_each_rule(rulebook, case):
    rules, subject, rule = RULES[case]
    assert broken(rulebook(project=rules), subject) == ([rule] if rule else [])


ACCEPTS = needs(accept_powers=True)


@pytest.mark.parametrize(
    ("by_layer", "rules", "accepts"),
    [
        ({"user": ACCEPTS}, [], True),
        ({"machine": ACCEPTS, "user": needs()}, [], True),
        ({"user": needs()}, [], False),
        ({"project": ACCEPTS}, [], False),
        ({"machine": {}, "user": ACCEPTS}, [], False),
        ({"user": ACCEPTS, "project": denies(names=["a"])}, ["deny.names"], False),
        ({"machine": {"sources": []}, "user": LISTED, "project": LISTED}, ["sources"], False),
        ({"machine": needs(reviewers=[BOB]), "project": needs()}, ["reviews"], False),
    ],
)
def test_a_layer_only_tightens_another(rulebook, by_layer, rules, accepts):
    approved = subject(reviews=[review()])
    assert broken(rulebook(**by_layer), approved) == rules
    assert bool(rulebook().accepts_powers(approved)) == accepts


def test_no_variable_moves_the_machines_policy(rulebook, monkeypatch, tmp_path):
    rulebook(machine=denies(names=["a"]))
    for name in ("HOME", "SKILLCHOP_HOME", "XDG_CONFIG_HOME", "XDG_CONFIG_DIRS"):
        monkeypatch.setenv(name, str(tmp_path / "elsewhere"))
    assert broken(rulebook(), subject()) == ["deny.names"]


def test_a_repositorys_policy_binds_a_project_inside_it(rulebook, tmp_path):
    rulebook(project=denies(names=["a"]))
    (tmp_path / "inner").mkdir()
    assert not layers.for_installs(tmp_path / "inner")
    (tmp_path / ".git").mkdir()
    assert broken(layers.for_installs(tmp_path / "inner"), subject()) == ["deny.names"]


EXAMPLE = re.search(r"(?s)```yaml\n(.*?)```", (REPOSITORY / "docs/policy.md").read_text("utf-8"))[1]
EXAMPLE = EXAMPLE.replace("sha256:...", ANN)


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("skillchop.policy.yml", EXAMPLE.encode()),
        (NAME, codecs.BOM_UTF8 + EXAMPLE.replace("\n", " \r\n").encode()),
        (NAME, EXAMPLE.replace(ANN, f'"{ANN.upper()}"').replace("true", "True").encode()),
        (NAME, EXAMPLE.replace("sha256:", "").replace("acme/*", "acme/*/").rstrip().encode()),
    ],
)
def test_a_policy_reads_the_same_however_it_is_saved(tmp_path, name, data):
    (tmp_path / NAME).write_text(EXAMPLE)
    clean = repr(layers.for_installs(tmp_path))
    (tmp_path / NAME).unlink()
    (tmp_path / name).write_bytes(data)
    assert repr(layers.for_installs(tmp_path)) == clean.replace(NAME, name)


@pytest.mark.parametrize(
    ("old", "new", "code", "line"),
    [
        ("deny:", "denny:", "field.unknown", 12),
        ("  powers:", "powers:", "yaml.invalid", 14),
        ("only_with_powers", "only_with_power", "field.unknown", 10),
        ("only_with_powers: true", "only_with_powers: no", "field.invalid", 10),
        ("[hook, mcp_server]", "[hooks]", "field.invalid", 13),
        ("[hook, mcp_server]", "hook", "field.invalid", 13),
        ('["*-experimental"]', "[a b]", "field.invalid", 14),
        ('["*-experimental"]', "[a@1.0]", "field.invalid", 14),
        (f"fingerprints: [{ANN}]", f"fingerprints: [{ANN[:19]}]", "field.invalid", 15),
        (f"reviewers: [{ANN}]", "reviewers: []", "field.invalid", 9),
        (f"reviewers: [{ANN}]", "reviewers:", "field.invalid", 9),
        (f"signer: {ANN}", "signer: Ann", "field.invalid", 4),
        (f"signer: {ANN}", "", "field.missing", 3),
        ("  - git:", "    git:", "field.invalid", 3),
        ("https://github.com/acme/*", "acme/*", "field.invalid", 5),
        ("https://github.com/acme/*", "https://github.com*", "field.invalid", 5),
        ("https://github.com/acme/*", "https://github.com/acme/../*", "field.invalid", 5),
        ("https://github.com/acme/*", "https://github.com/acme/*,", "field.invalid", 5),
        ("https://skills", "https\uff1a//skills", "field.invalid", 3),
        ("~/skills", "\uff5e/skills", "field.invalid", 6),
        ("criteria: security", "criteria: \u201csecurity\u201d", "field.invalid", 8),
        ("criteria: security", "criteria: security, privacy", "field.invalid", 8),
        ("[our-own-skill]", "[a\uff0cb]", "field.invalid", 16),
        ("unlocked: [our-own-skill]", "deny: {}", "yaml.key-repeated", 16),
        ("schema_version: 1", "schema_version: 2", "field.unsupported-version", 1),
        (EXAMPLE, "schema_version: 1\nsources:\n", "field.invalid", 2),
        (EXAMPLE, "", "field.missing", 1),
    ],
    ids=lambda value: str(value)[:24],
)
def test_a_slip_is_an_error_and_no_rule_is_skipped(tmp_path, old, new, code, line):
    assert old in EXAMPLE
    (tmp_path / NAME).write_text(EXAMPLE.replace(old, new), "utf-8")
    with pytest.raises(InvalidSource) as raised:
        layers.for_installs(tmp_path)
    assert (code, line) in [(each.code, each.at.line) for each in raised.value.diagnostics]


@pytest.mark.parametrize(
    ("make", "code"),
    [
        (lambda file: file.mkdir(), "policy.unreadable"),
        (lambda file: os.symlink("gone", file), "policy.unreadable"),
        (lambda file: file.write_text(EXAMPLE, "utf-16"), "file.not-utf8"),
        (lambda file: file.with_name("skillchop-policy.yaml").touch(), "policy.misnamed"),
        (lambda file: (file.touch(), file.with_suffix(".yml").touch()), "policy.misnamed"),
    ],
)
def test_a_policy_that_cannot_be_read_is_not_taken_for_none(tmp_path, make, code):
    make(tmp_path / NAME)
    with pytest.raises(InvalidSource) as raised:
        layers.for_installs(tmp_path)
    assert raised.value.cause.code == code
