"""What people and programs are told of reviews."""

import os
import re
import subprocess
import zipfile
from pathlib import Path

import pytest
from msgspec import structs

from mcp_client import call, talk
from skillchop import api
from skillchop.model import Kind
from skillchop.model.reviews import Content, Review, ReviewVerdict, standing_of
from skillchop.search import entries
from support import REPOSITORY

HOSTILE = "<script>alert(1)</script>\x1b[2J"
CONTENT = Content(Kind.SKILL, "sha256:1", ())


def said(verdict, second=0, *, reviewer="a", criteria="security", **content):
    return Review(
        name="pdf",
        label="1.0.0",
        content=structs.replace(CONTENT, **content),
        criteria=criteria,
        verdict=ReviewVerdict(verdict),
        note="",
        date=f"2027-01-01T00:00:0{second}Z",
        attachments=(),
        reviewer=reviewer,
    )


@pytest.mark.parametrize(
    ("reviews", "met"),
    [
        ([said("approved")], ["security"]),
        ([said("approved", fingerprint="sha256:2")], []),
        ([said("approved", executables=("run.sh",))], []),
        ([said("approved", kind=Kind.TOOL)], []),
        ([said("approved"), said("rejected", 1)], []),
        ([said("approved"), said("rejected")], []),
        ([said("rejected"), said("approved", 1)], ["security"]),
        ([said("rejected"), said("approved", 1, reviewer="b")], []),
        ([said("rejected", criteria="style"), said("approved", 1)], []),
        ([said("approved"), said("rejected", 1, fingerprint="sha256:2")], ["security"]),
    ],
)
def test_the_criteria_that_a_version_meets(reviews, met):
    for order in (reviews, reviews[::-1]):
        assert standing_of(order, CONTENT).criteria_met == met


@pytest.fixture
def catalog(sources, cli):
    """`good` is approved, `bad` also rejected, `newer` was approved once, and `plain` never."""
    for name in ("good", "bad", "newer", "plain"):
        sources.skill(name, version="1.0.0")
    sources.create_key()
    attachment = "(b).html" if os.name == "nt" else "<b>.html"
    Path(attachment).write_text(HOSTILE)
    note = f"Read it all\n{HOSTILE}"
    reviewer = sources.review("good", "-m", note, "--attach", attachment)["reviewer"]
    sources.review("good", criteria="source_checked")
    sources.review("bad")
    sources.review("bad", "--reject", criteria="<i>style")
    sources.review("newer")
    sources.skill("newer", version="2.0.0")
    sources.settings(f"reviewers:\n  Security team: {reviewer.upper()}\n")
    sources.build()
    sources.trust = "--from", sources.site, "--signer", sources.signer
    return sources


def test_the_filter_passes_only_what_is_approved_and_not_rejected(catalog, cli):
    def found(*command):
        return [item["id"] for item in cli(*command, "--json").ok().data["items"]]

    for source in (catalog.trust, ("--from", catalog.root)):
        assert found("list", *source, "--reviewed") == ["good"]
        assert found("search", "about", *source, "--reviewed", "Security") == ["good"]
        assert found("list", *source, "--reviewed", "legal") == []


def test_the_filter_does_not_take_the_index_at_its_word(catalog, cli, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(entries, "criteria_met_by", lambda record: ["security"])
        catalog.build()
    for command in (["list"], ["search", "about"]):
        refused = cli(*command, *catalog.trust, "--reviewed", "any", "--json")
        assert refused.error == "skillchop.signature_invalid"


def test_show_the_plan_and_python_give_each_review_as_text(catalog, cli):
    shown = cli("show", "good", "newer", *catalog.trust).ok().out
    plan = catalog.install("good", "newer", "bad").err
    for text in (shown, plan):
        assert re.search(r'approved on .* calls it "Security team"\) for "source_checked"', text)
        assert "Read it all" in text
        assert "none of this content; only of 1.0.0" in text
        assert "\x1b" not in text
    assert "rejected on" in plan
    with api.open_catalog(catalog.site, catalog.signer) as reader:
        verdicts = [each["verdict"] for each in reader.reviews(Kind.SKILL, "bad")["reviews"]]
        assert verdicts == ["rejected", "approved"]
        assert reader.reviews(Kind.SKILL, "plain") == {"reviews": [], "other_versions": []}


def test_mcp_filters_and_shows_checked_reviews(catalog):
    async def conversation(client):
        listed = await call(client, "list", reviewed="any")
        return listed["items"], (await call(client, "show", kind="skill", ids=["bad"]))["items"]

    [row], [shown] = talk(conversation, *catalog.trust)
    assert row["id"] == "good"
    assert shown["reviews"]["reviews"][0]["verdict"] == "rejected"


def test_a_plan_has_the_reviews_of_its_project(catalog, cli):
    cli("review", "plain", "--criteria", "ours", "--reject", *catalog.trust, "--yes").ok()
    assert 'for "ours"' in catalog.install("plain", "--scope", "project").err


def test_a_page_gives_each_review_as_text(catalog):
    page = catalog.page("good")
    assert "&lt;script&gt;alert(1)" in page
    assert "<script>alert" not in page
    assert 'download="b-.html.txt"' in page
    assert "来源核对" in catalog.page("good", "zh")
    assert "A reviewer has rejected this version" in catalog.page("bad")
    assert "<i>style" not in catalog.page("bad")
    assert "Only other versions have one, as they were then: 1.0.0" in catalog.page("newer")
    assert "page.reviews" not in catalog.page("plain")


@pytest.mark.only_on("linux")
@pytest.mark.parametrize("program", ["openssl", "cosign"])
def test_the_steps_in_the_manual_verify_a_review(sources, peer, monkeypatch, program):
    peer("jq")
    peer("openssl")
    monkeypatch.setenv("PATH", str(peer(program).parent), prepend=os.pathsep)
    manual = (REPOSITORY / "docs/reviews.md").read_text("utf-8").partition("without skillchop")[2]
    by_openssl, by_cosign = re.findall(r"(?s)```sh\n(.*?)```", manual)
    sources.skill("pdf")
    review = sources.review("pdf", "-m", "逐行读过 100%")
    sources.build()
    [file] = sources.site.glob("api/v1/reviews/*.json")
    Path("review.json").write_bytes(file.read_bytes())
    with zipfile.ZipFile(sources.bundle("pdf")) as bundle:
        [name] = [name for name in bundle.namelist() if name.endswith("BUNDLE-INFO/SHA256SUMS")]
        Path("SHA256SUMS").write_bytes(bundle.read(name))

    def run(steps):
        isolated = ["unshare", "--map-root-user", "--net", "sh", "-ec", steps]
        return subprocess.run(isolated, capture_output=True, encoding="utf-8")

    printed = run(by_openssl).stdout
    assert printed.startswith("Verified OK")
    for digest in (review["reviewer"], review["content"]["fingerprint"]):
        assert digest.removeprefix("sha256:") in printed
    if program == "cosign":
        assert run(by_cosign).returncode == 0
        Path("SHA256SUMS").write_text("other")
        assert run(by_cosign).returncode != 0
    else:
        edited = by_openssl.replace("> statement.json", "| sed s/100/99/ > statement.json")
        assert "Verified OK" not in run(edited).stdout
