"""What reaches the disk, and what it costs to fetch."""

import json
import shutil

import msgspec
import pytest

from skillchop import limits
from skillchop.fs.files import digest_of
from skillchop.index.compose import compose
from skillchop.model import layout
from skillchop.model.index import Root
from skillchop.model.records import PackageRecord
from skillchop.model.sources import Settings
from skillchop.releases import keys
from skillchop.trust.root import sign_root
from support import Sources, tree


def resign(lab, records):
    """Publish these records with the publisher's own key."""
    root = json.loads((lab.site / layout.ROOT).read_bytes())
    settings = Settings(
        provider_id="lab",
        title={},
        description={},
        languages=("en",),
        base_url=None,
        repository=None,
        repository_prefix="",
        page_size=100,
        color=None,
        adapters=None,
        waivers=(),
    )
    index = compose(settings, msgspec.convert(records, list[PackageRecord]))
    key = keys.signing_for(lab.sources.root, preview=False).key
    signed_envelope = sign_root(
        msgspec.convert(root | index.root.to_json(), Root), digest_of(b""), key
    )
    for url, data in (index.files | {layout.SIGNED_ROOT: signed_envelope}).items():
        (lab.site / url).write_bytes(data)


@pytest.fixture
def foreign(lab, tmp_path):
    """The same content, signed by another key."""
    other = Sources(tmp_path / "elsewhere/lab", lab.cli)
    without_site = shutil.ignore_patterns("dist")
    shutil.copytree(lab.sources.root, other.root, ignore=without_site, dirs_exist_ok=True)
    (other.root / "catalog/publisher.pub").unlink()
    other.create_key()
    other.build()
    return other.site / other.record("a")["bundle"]["url"]


@pytest.mark.parametrize("route", ["catalog", "file"])
@pytest.mark.parametrize("fault", ["altered", "another key", "past a limit"])
def test_a_bad_bundle_writes_nothing(lab, home, foreign, monkeypatch, route, fault):
    bundle = lab.bundle()
    if fault == "altered":
        bundle.write_bytes(bundle.read_bytes().replace(b"echo one", b"echo two"))
    elif fault == "another key":
        bundle.write_bytes(foreign.read_bytes())
    else:
        monkeypatch.setattr(limits, "BUNDLE_BYTES", bundle.stat().st_size - 1)
    before = tree(home)
    if route == "catalog":
        result = lab.install("a")
    else:
        result = lab.run("install", bundle, "--host", "claude-code", "--signer", lab.signer)
    assert result.error in ("skillchop.signature_invalid", "skillchop.limit_exceeded")
    assert (tree(home), lab.skills.parent.exists()) == (before, False)


def test_a_bundle_swapped_for_another_valid_one_writes_nothing(lab, home):
    lab.publish("b")
    lab.bundle("a").write_bytes(lab.bundle("b").read_bytes())
    before = tree(home)
    assert lab.install("a").found[0][0] == "verify.file-changed"
    assert tree(home) == before


@pytest.mark.parametrize("claim", ["name", "version", "fingerprint", "signer"])
def test_a_signed_record_cannot_pass_off_another_bundle(lab, foreign, claim):
    record = lab.sources.record("a")
    if claim == "signer":
        lab.bundle().write_bytes(data := foreign.read_bytes())
        record["bundle"] |= {"digest": digest_of(data), "size": len(data)}
    else:
        record |= {
            "name": {"id": "b"},
            "version": {"version": "2"},
            "fingerprint": {"fingerprint": digest_of(b"")},
        }[claim]
    resign(lab, [record])
    [problem] = lab.install(record["id"]).data["diagnostics"]
    assert problem["message"].endswith(f"in its {claim}")
    assert not lab.skills.exists()


def test_a_record_cannot_hide_a_power(lab):
    lab.install("a").ok()
    lab.publish(version="1.1.0", header="allowed-tools: Bash\n")
    resign(lab, [lab.sources.record("a") | {"powers": []}])
    assert lab.run("update").data["diagnostics"][0]["message"].endswith("list of powers")


def test_a_record_cannot_hide_a_file(lab):
    record = lab.sources.record("a")
    resign(lab, [record | {"files": record["files"][:1]}])
    assert lab.install("a").data["diagnostics"][0]["message"].endswith("list of files")


def test_a_kind_of_power_from_a_later_version_is_shown_held_and_kept(lab):
    lab.install("a").ok()
    lab.publish(version="1.1.0")
    record, power = lab.sources.record("a"), {"kind": "teleport", "detail": "to Mars"}
    extensions = {"org.skillchop/later": [1]}
    resign(lab, [record | {"powers": [*record["powers"], power], "extensions": extensions}])
    shown = lab.cli("show", "skill", "a", "--from", lab.site, "--json").ok().data["items"][0]
    assert (shown["record"]["powers"][-1], shown["record"]["extensions"]) == (power, extensions)
    assert lab.run("update").data["powers_added"] == [power]
    lab.run("update", "--accept-powers", "a").ok()
    assert power in lab.run("update").ok().data["items"][0]["powers"]


def test_one_skill_of_ten_thousand_takes_four_small_requests(lab, route):
    lab.publish("s05050")
    real = lab.sources.record("s05050")
    filler = real | {
        "title": {"en": "A title of usual length", "zh": "长度普通的标题"},
        "description": {"en": "x" * 1024, "zh": "字" * 1024},
    }
    resign(lab, [real if n == 5050 else filler | {"id": f"s{n:05}"} for n in range(10_000)])
    asked = []
    lab.install("s05050", source=route(lambda path: asked.append(path[1:]) or lab.site)).ok()
    assert len(asked) == 4
    assert real["bundle"]["url"] in asked[-2:]
    assert sum((lab.site / url).stat().st_size for url in asked[:-1]) < 250_000
