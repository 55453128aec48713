"""The manual is true of the product."""

import re
import subprocess
import sys

import pytest

from skillchop import cli
from support import REPOSITORY

DOCS = REPOSITORY / "docs"


def block(page, language):
    return re.search(rf"(?s)```{language}\n(.*?)```", (DOCS / page).read_text("utf-8"))[1]


def sources_in(folder):
    return "".join(path.read_text("utf-8") for path in (REPOSITORY / folder).rglob("*.py"))


@pytest.mark.long
def test_the_tutorial_and_the_guides_show_what_really_happens(peer):
    peer("unshare"), peer("ip")
    command = [sys.executable, DOCS / "transcripts.py"]
    done = subprocess.run(command, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, f"{done.stdout}{done.stderr}\nTo accept new output, add --write."


def test_the_python_example_works(example, monkeypatch, capsys):
    signer = example.build()
    monkeypatch.chdir(example.root)
    exec(block("read.md", "python"), {"SIGNER": signer})
    assert "'pm25-daily'] ['pm25_daily_summary']" in capsys.readouterr().out


@pytest.mark.only_on("posix")
def test_the_command_reference_is_current():
    printed = subprocess.run(
        [sys.executable, DOCS / "commands.py"], capture_output=True, check=True
    )
    assert printed.stdout == (DOCS / "commands.md").read_bytes()


def test_the_architecture_names_every_package_and_only_modules_that_exist():
    package, page = REPOSITORY / "builder/skillchop", (DOCS / "architecture.md").read_text("utf-8")
    names = {path.parent.name for path in package.glob("*/__init__.py")}
    assert names <= set(re.findall(r"(?m)^\| `(\w+)`", page))
    for module in re.findall(r"`(\w+/[\w/]+\.py)`", page):
        assert (package / module).exists() or (REPOSITORY / module).exists(), module


def test_the_readmes_and_the_changelog_link_to_files_that_exist():
    for page in REPOSITORY.glob("*.md"):
        for target in re.findall(r'(?:\]\(|src=")([\w./-]+)[#)"]', page.read_text("utf-8")):
            assert (REPOSITORY / target).exists(), (page.name, target)


def test_the_documented_codes_are_those_in_the_source():
    source, page = sources_in("builder"), (DOCS / "diagnostics.md").read_text("utf-8")
    rows = re.findall(r"(?m)^\| (`.*?) \|", page)
    documented = set(re.findall(r"`(\w+\.[\w-]+)`", "".join(rows))) - {"error.code"}
    groups = "|".join({code.split(".")[0] for code in documented})
    named = set(re.findall(rf'"((?:{groups})\.(?!css|html|json|mdx)[a-z0-9_-]+)"', source))
    actions = set(re.findall(r'action\(\s*"([\w.]+)"', source))
    commands = {place for section in cli._SECTIONS.values() for place in section}
    files_and_packages = {"skillchop.lock", "skillchop.bundle", "skillchop.site_templates"}
    files_and_packages |= {"skillchop.reviews", "citation.bib", "translation.js", "glossary.txt"}
    composed = {
        f"{kind}.id-{fault}"
        for kind in ("tool", "method", "dataset", "collection")
        for fault in ("invalid", "repeated")
    }
    assert (
        named - actions - commands - files_and_packages
        | composed
        | {"field.unknown", "field.missing"}
        == documented
    )


def test_each_axi_requirement_names_tests_that_exist():
    rows = re.findall(
        r"(?m)^\| ([A-Z]+-\d{3}) \| .+ \| (.+) \|$", (DOCS / "axi.md").read_text("utf-8")
    )
    assert len({requirement for requirement, _ in rows}) == 46
    tests = set(re.findall(r"def (test_\w+)", sources_in("tests")))
    for requirement, shown_by in rows:
        assert set(re.findall(r"`(test_\w+)`", shown_by) or [None]) <= tests, requirement


@pytest.mark.only_on("linux")
def test_the_benchmark_reports_samples_failures_tail_and_budgets(sources):
    sources.skill("a")
    command = [
        sys.executable,
        REPOSITORY / "benchmarks/compare.py",
        "--skills",
        sources.root,
        "--samples",
        "1",
    ]
    report = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
    assert re.search(r"\| build after one edit( \| [\d.]+){3} \| 1 \| 0 \| [1-9]", report)
    assert "| verify / cold build |" in report


@pytest.mark.long
def test_the_benchmark_of_installs_counts_what_each_tool_placed_and_what_travelled(sources, peer):
    peer("unshare"), peer("ip"), peer("skills")
    peers = peer("gh/bin/gh").parents[2]
    sources.skill("a"), sources.skill("b")
    command = [sys.executable, REPOSITORY / "benchmarks/install.py", "--peers", peers]
    command += ["--skills", sources.root / "skills", "--samples", "1"]
    for source in ("git, 50 ms", "site, 50 ms", "folder"):
        command += ["--source", source]
    report = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
    for tool in ("skills", "gh skill", "skillchop"):
        assert re.search(rf"\| folder \| all \| {tool}( \| [\d.]+){{2}} \| 2 \| 0 \| 0 \|", report)
    assert re.search(r"\| git, 50 ms \| one \| skills( \| [\d.]+){2} \| 1 \| [1-9]", report)
    assert "| git, 50 ms | update, nothing new | fetches | 0 | 0 | yes |" in report
    assert "| site, 50 ms | update, nothing new | requests | 1 | 2 | yes |" in report
