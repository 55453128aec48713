"""`skillchop review`: what it signs, where it keeps that, and what it shows first."""

import json
import shutil
from pathlib import Path

import pytest

from skillchop import limits
from skillchop.errors import Findings
from skillchop.model.reviews import in_force
from skillchop.reviews.folder import OF_CATALOG, OF_PROJECT, read_reviews
from skillchop.tools import reviewed
from skillchop.tools import sources as tool_sources

SECURITY = ("--criteria", "security")
TOKEN = "ghp_" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7bC0eF3hJ6"


@pytest.fixture
def catalog(sources, cli):
    sources.skill("pdf", version="1.0.0", files={"run.py": "print(1)\n", "notes.md": "Same.\n"})
    sources.settings("publish: all\n")
    sources.create_key()
    cli("key", "create", "--reviewer").ok()
    return sources


def stored(root, folder=OF_CATALOG):
    findings = Findings()
    reviews = [each.review for each in read_reviews(root, folder, findings)]
    assert not findings
    return reviews


def plan(catalog, name, *more):
    asked = catalog.run("review", name, *SECURITY, "--json", *more)
    assert asked.code == 3, asked.out
    return "\n".join(asked.data["plan"])


def test_a_reviewer_has_one_personal_key(cli):
    assert "key create --reviewer" in cli("key", "show", "--reviewer", "--json").hint
    signer = cli("key", "create", "--reviewer", "--json").ok().data["signer"]
    assert cli("key", "create", "--reviewer", "--json").error == "revision_conflict"
    assert cli("key", "show", "--reviewer").ok().out == f"{signer}\n"
    assert not any(Path().iterdir())


def test_a_first_review_lists_powers_and_files_and_waits_for_an_answer(catalog):
    shown = plan(catalog, "pdf")
    assert "script: run.py" in shown
    assert "notes.md" in shown
    assert not (catalog.root / OF_CATALOG).exists()


@pytest.mark.parametrize("old_files", ["cache", "release", "lost"])
def test_a_second_review_shows_only_what_has_changed(catalog, home, old_files):
    catalog.review("pdf")
    if old_files == "release":
        catalog.release()
    if old_files != "cache":
        shutil.rmtree(home / "skillchop/cache")
    catalog.skill("pdf", version="1.1.0", files={"run.py": "print(2)\n"})
    shown = plan(catalog, "pdf")
    assert ("+print(2)" in shown) == (old_files != "lost")
    assert ("notes.md" in shown) == ("not at hand" in shown) == (old_files == "lost")


def test_each_review_replaces_the_last_even_within_a_second(catalog):
    for verdict, *flags in [("rejected", "--reject"), ("approved",), ("rejected", "--reject")] * 2:
        catalog.review("pdf", *flags)
        reviews = stored(catalog.root)
        assert [each.verdict for each in in_force(reviews, reviews[0].content)] == [verdict]


def test_a_name_means_the_draft_and_a_version_means_the_release(catalog):
    catalog.release()
    released = catalog.review("pdf")["content"]
    catalog.write("skills/pdf/run.py", "print(2)\n")
    assert "unreleased sources in skills/pdf/" in plan(catalog, "pdf")
    assert "Raise the version first" in plan(catalog, "pdf")
    assert "This is the release 1.0.0" in plan(catalog, "pdf@1.0.0")
    assert catalog.review("pdf@1.0.0")["content"] == released
    assert catalog.review("pdf")["content"] != released


@pytest.mark.only_on("posix")
def test_a_changed_mode_is_other_content(catalog):
    before = catalog.review("pdf")["content"]
    (catalog.root / "skills/pdf/run.py").chmod(0o755)
    assert "new mode 100755" in plan(catalog, "pdf")
    after = catalog.review("pdf")["content"]
    assert (after["fingerprint"], after["executables"]) == (before["fingerprint"], ["run.py"])


@pytest.mark.parametrize(
    "name", ["pm25-daily", "tool:pm25_daily_summary", "method:daily_aggregation", "plugin:crew"]
)
def test_content_is_the_same_in_a_checkout_on_a_site_and_installed(example, cli, name):
    example.plugin("crew", {"start.sh": "#!/bin/sh\n"})
    (example.root / "catalog/publisher.pub").unlink(missing_ok=True)
    example.create_key()
    cli("key", "create", "--reviewer").ok()
    content = example.review(name)["content"]
    example.build()
    trust = "--from", example.site, "--signer", example.signer
    cli("review", name, *SECURITY, *trust, "--yes").ok()
    if not name.startswith("method:"):
        example.install("pm25-daily", "plugin:crew")
        assert "This is the copy in" in cli("review", name, *SECURITY, "--yes").ok().err
    assert {each.content.to_json() == content for each in stored(Path(), OF_PROJECT)} == {True}
    if name.startswith("tool:"):
        for root in (example.root, None):
            tool = tool_sources.find_tool("pm25_daily_summary", root)
            assert reviewed.subject_of_tool(tool)[0].content.to_json() == content


@pytest.mark.parametrize(
    ("path", "counts"),
    [("code/helper.py", True), ("skills/pdf/notes.md", True), ("README.md", False)],
)
def test_a_tool_outside_its_skill_is_bound_to_the_code_around_it(catalog, path, counts):
    catalog.write("code/count.py", "import helper\n")
    entrypoint = {"kind": "python_script", "path": "code/count.py"}
    catalog.contract("count", "pdf", "", entrypoint=entrypoint)
    before = catalog.review("tool:count")["content"]
    catalog.write(path, "# Edited\n")
    assert (catalog.review("tool:count")["content"] != before) == counts


def test_an_edited_copy_is_not_reviewed_as_the_installed_version(catalog, cli, home):
    catalog.build()
    catalog.install("pdf")
    (home / ".claude/skills/pdf/more.py").write_text("")
    refused = cli("review", "pdf", *SECURITY, "--yes")
    assert refused.code == 1
    assert "more.py" in refused.err


@pytest.mark.parametrize(
    ("arguments", "attachment", "says"),
    [
        (["pfd"], None, "did you mean"),
        (["dataset:x"], None, "cannot be reviewed"),
        (["pdf@9"], None, "no version 9"),
        (["pdf", "-m", f"It has {TOKEN}"], None, "secret."),
        (["pdf", "-m", "See /home/mqzhang/scan"], None, "review.home-path"),
        (["pdf", "-m", "x" * (limits.NOTE_LENGTH + 1)], None, "the limit is"),
        (["pdf"], f"key: {TOKEN}".encode("utf-16"), "secret."),
        (["pdf"], rb'{"uri": "file:\/\/\/home\/mqzhang\/pdf"}', "review.home-path"),
        (["pdf"], b'{"uri": "file:///Users/mqzhang/pdf"}', "review.home-path"),
        (["pdf"], limits.ATTACHMENT_BYTES + 1, "the limit is"),
        (["pdf", *["--attach", __file__] * (limits.ATTACHMENTS + 1)], None, "at most"),
    ],
    ids=range(11),
)
def test_what_cannot_be_signed_leaves_nothing(catalog, arguments, attachment, says):
    if attachment:
        Path("scan.sarif").write_bytes(bytes(attachment))
        arguments = [*arguments, "--attach", "scan.sarif"]
    refused = catalog.run("review", *arguments, *SECURITY, "--yes")
    assert refused.code == 1
    assert says in refused.err
    assert TOKEN not in refused.err
    assert not (catalog.root / OF_CATALOG).exists()


def test_a_review_still_holds_after_a_formatter_has_sorted_its_keys(catalog):
    catalog.review("pdf")
    [file] = (catalog.root / OF_CATALOG).glob("pdf/*.json")
    signed = file.read_bytes()
    file.write_text(json.dumps(json.loads(signed), indent=2, sort_keys=True))
    [stored] = read_reviews(catalog.root, OF_CATALOG, Findings())
    assert stored.envelope == signed


@pytest.mark.parametrize(
    ("save", "line", "cause"),
    [
        (lambda text: text.replace('Envelope": {', 'Envelope"： {').encode(), 9, "not valid JSON"),
        (lambda text: text.encode("utf-16"), 1, "the file is not UTF-8"),
        (lambda text: b"", 1, "the file is empty"),
    ],
)
def test_a_review_that_was_saved_badly_has_its_line_and_cause(catalog, save, line, cause):
    catalog.review("pdf")
    [file] = (catalog.root / OF_CATALOG).glob("pdf/*.json")
    file.write_bytes(save(json.dumps(json.loads(file.read_bytes()), indent=2)))
    findings = Findings()
    assert not read_reviews(catalog.root, OF_CATALOG, findings)
    [problem] = findings
    assert (problem.code, problem.at.line) == ("review.invalid", line)
    assert cause in problem.message
