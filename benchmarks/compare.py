"""Measure skillchop beside Hugo, MkDocs Material and Zensical. Run it with `make bench`."""

import argparse
import compileall
import json
import math
import os
import platform
import shutil
import subprocess
import sys
import tempfile
import venv
from contextlib import ExitStack
from pathlib import Path

from generated import generate, multiply, one_huge
from measure import SaveToPage, Work, median_of, remove
from peers import hugo_work, mkdocs_works

import skillchop

SKILLCHOP = Path(sys.executable).with_name("skillchop")
TOOL = """\
schema_version: 1
tool_id: trivial
title: Trivial
description: Prints an empty object.
category: test
skill_id: trivial
owner_role: maintainer
implementation_status: implemented
registration_status: registered
entrypoint: {kind: python_script, path: trivial/tool.py, argument_bindings: {}}
input_schema: {type: object}
output_schema: {type: object}
requirements: {python: ">=3.11"}
authentication: {method: none}
effects: {reads: [], writes: [], network: false}
documentation: trivial/SKILL.md
execution: {enabled: true, adapter: trivial}
"""
COLD, ONE_EDIT, SERVE = "cold build", "build after one edit", "serve, from a save to the page"
FEW, MANY = "400 made-up skills", "10,000 made-up skills"
COPIES = ", at 4,000 skills"
BUDGETS = [
    (COLD, "Hugo", 0.5),
    (ONE_EDIT, "Hugo", 0.1),
    *((f"{work}{COPIES}", f"{COLD}{COPIES}", 0.1) for work in (ONE_EDIT, "list", "search")),
    (SERVE, "Hugo", 0.15),
    ("verify", COLD, 1 / 2),
    (MANY, FEW, 25),
    (f"{COLD}, with a marketplace", COLD, 1.15),
    (f"{ONE_EDIT}, with a marketplace", ONE_EDIT, 1.10),
    ("--help", "python -c pass", 10),
    ("status", "python -c pass", 10),
]
MANY_BUDGET_BYTES = 2**30
RUN_BUDGET_SECONDS = 0.3
BUDGET_MB = {"the site": ("", 60), "its bundles": ("bundles", 11)}


def initialise(catalog: Path) -> None:
    subprocess.run([SKILLCHOP, "init"], cwd=catalog, check=True, capture_output=True)


def cold_build(name: str, catalog: Path, cache: Path) -> Work:
    initialise(catalog)
    return Work(name, [SKILLCHOP, "build"], catalog, lambda: remove(catalog / "dist", cache))


def build_work(catalog: Path, cache: Path) -> list[Work]:
    """In this order, each leaves what the next one needs."""
    entry = min(catalog.rglob("SKILL.md"))

    def edit() -> None:
        entry.write_bytes(entry.read_bytes() + b"\nOne more line.\n")
        remove()

    build = [SKILLCHOP, "build"]
    return [
        cold_build(COLD, catalog, cache),
        Work(ONE_EDIT, build, catalog, edit),
        Work("verify", [SKILLCHOP, "verify"], catalog, remove),
        Work("build with only the cache", build, catalog, lambda: remove(catalog / "dist")),
    ]


def copies_work(catalog: Path, folder: Path, cache: Path) -> list[Work]:
    """Build and read a checkout of so many copies of the catalog that it has 4,000 skills."""
    skills = len(list(catalog.glob("dist/site/bundles/*")))
    multiply(catalog, folder, math.ceil(4000 / skills))
    works = [
        *build_work(folder, cache)[:2],
        Work("list", [SKILLCHOP, "list"], folder),
        Work("search", [SKILLCHOP, "search", "deploy a container"], folder),
    ]
    for work in works:
        work.name += COPIES
    return works


def megabytes_in(folder: Path) -> float:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file()) / 1e6


def serve_work(catalog: Path, copy: Path, home: Path) -> Work:
    """Serve a copy of the catalog, with a cache that the cold builds do not delete."""
    shutil.copytree(catalog, copy, ignore=shutil.ignore_patterns("dist"))
    entry = min(copy.rglob("SKILL.md"))
    command = ["env", f"SKILLCHOP_HOME={home}", SKILLCHOP, "serve", "--port", "0"]
    page = f"/en/skills/{entry.parent.name}/"
    return SaveToPage(SERVE, command, copy, remove, file=entry, page=page)


def start_up_work(catalog: Path) -> list[Work]:
    install_some(catalog)
    return [
        Work("--help", [SKILLCHOP, "--help"], catalog),
        Work("status", [SKILLCHOP, "status"], catalog),
        Work("python -c pass", [sys.executable, "-c", "pass"], catalog),
    ]


def large_work(scratch: Path, cache: Path) -> list[Work]:
    """Catalogs of made-up skills, which differ only in size, and one with a huge skill."""
    generate(scratch / "few", 400)
    generate(scratch / "many", 10_000)
    one_huge(scratch / "huge", 200)
    works = []
    for name, folder in ((FEW, "few"), (MANY, "many"), ("one skill of 200 MiB", "huge")):
        verify = Work(f"verify {name}", [SKILLCHOP, "verify"], scratch / folder)
        works += [cold_build(name, scratch / folder, cache), verify]
    return works


def marketplace_work(catalog: Path, copy: Path, cache: Path) -> list[Work]:
    """The first two of our works again, in a copy of the catalog that is a plugin marketplace."""
    shutil.copytree(catalog, copy, ignore=shutil.ignore_patterns("dist"))
    with (copy / "catalog/site.yaml").open("a", encoding="utf-8") as settings:
        settings.write("base_url: https://example.org/\nmarketplace: true\n")
    works = build_work(copy, cache)[:2]
    for work in works:
        work.name += ", with a marketplace"
    return works


def tool_work(catalog: Path, copy: Path) -> list[Work]:
    """Run a trivial tool with and without skillchop, in a copy of the catalog that declares it."""
    shutil.copytree(catalog, copy, ignore=shutil.ignore_patterns("dist", "skills.yaml"))
    files = {
        "catalog/tools/trivial.yaml": TOOL,
        "trivial/SKILL.md": "---\nname: trivial\ndescription: Does nothing.\n---\nRun it.\n",
        "trivial/tool.py": "print('{}')\n",
        "task.json": "{}",
    }
    for name, text in files.items():
        (copy / name).parent.mkdir(parents=True, exist_ok=True)
        (copy / name).write_text(text, "utf-8")
    for arguments in (["init"], ["approve", "trivial", "--yes"]):
        subprocess.run([SKILLCHOP, *arguments], cwd=copy, check=True, capture_output=True)
    python = python_with_packages(copy.with_name(f"{copy.name}-python"))
    run = [SKILLCHOP, "run", "trivial", "--task", "task.json", "--python", python]
    return [
        Work("run of a trivial tool", run, copy),
        Work("that tool alone", [python, "trivial/tool.py"], copy),
    ]


def python_with_packages(folder: Path) -> Path:
    """Make a virtual environment with as many packages as a researcher's."""
    venv.create(folder)
    [packages] = folder.glob("lib/*/site-packages")
    for number in range(200):
        (packages / f"package_{number}").mkdir()
        (metadata := packages / f"package_{number}-1.0.dist-info").mkdir()
        (metadata / "METADATA").write_text(f"Name: package-{number}\nVersion: 1.0\n")
    return folder / "bin/python"


def install_some(catalog: Path) -> None:
    """So that `status` has five skills to look at."""

    def run(*arguments: str) -> dict:
        done = subprocess.run(
            [SKILLCHOP, *arguments, "--json"], cwd=catalog, check=True, capture_output=True
        )
        return json.loads(done.stdout)["data"]

    signer = run("build")["signer"]
    names = [item["id"] for item in run("list", "skills", "--limit", "5")["items"]]
    run("install", *names, "--from", "dist/site", "--signer", signer, "--host", "codex", "--yes")


def measure(works: list[Work], samples: int) -> None:
    """In turns, so that a slow minute of the machine falls on all alike."""
    for work in works:
        work.watch_memory()
    for _ in range(samples):
        for work in works:
            work.sample()


def report(works: list[Work], sizes: list[tuple[str, float, float]]) -> None:
    print(f"{platform.platform()}, {os.cpu_count()} cores, Python {platform.python_version()}\n")
    print("| Work | Median s | Worst s | CPU s | Samples | Failures | Peak MiB |")
    print("|---|---|---|---|---|---|---|")
    for work in works:
        times = f"{work.median:.3f} | {max(work.seconds, default=float('nan')):.3f}"
        cpu = f"{median_of(work.cpu_seconds):.2f}" if work.cpu_seconds else ""
        counts = f"{len(work.seconds)} | {work.failures} | {work.peak_bytes / 2**20:.0f}"
        print(f"| {work.name} | {times} | {cpu} | {counts} |")

    named = {work.name: work for work in works}
    rows = [
        (f"{ours} / {other}", named[ours].median / named[other].median, budget)
        for ours, other, budget in BUDGETS
        if {ours, other} <= named.keys()
    ]
    rows += sizes
    if many := named.get(MANY):
        rows.append((f"GiB for {MANY}", many.peak_bytes / 2**30, MANY_BUDGET_BYTES / 2**30))
    if run := named.get("run of a trivial tool"):
        added = run.median - named["that tool alone"].median
        rows.append(("seconds that run adds, with 200 packages", added, RUN_BUDGET_SECONDS))
    print("\n| Figure | Measured | Budget | Met |\n|---|---|---|---|")
    for name, measured, budget in rows:
        print(
            f"| {name} | {measured:.2f} | {budget:.2f} | {'yes' if measured <= budget else 'no'} |"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--skills", type=Path, help="a folder of skills; by default 400 made-up ones"
    )
    parser.add_argument(
        "--peers", type=Path, help="the folder that holds mkdocs, zensical and hugo"
    )
    parser.add_argument("--samples", type=int, default=5)
    parser.add_argument("--quick", action="store_true", help="only build, serve, verify and Hugo")
    parser.add_argument(
        "--large", action="store_true", help="also 10,000 skills, and one of 200 MiB"
    )
    options = parser.parse_args()
    # As pip does for a wheel, and did for the peers. Python itself may be told not to.
    compileall.compile_dir(skillchop.__path__[0], quiet=1)
    with tempfile.TemporaryDirectory() as temporary, ExitStack() as running:
        scratch = Path(temporary)
        os.environ.update(HOME=str(scratch), SKILLCHOP_HOME=str(scratch / "home"))
        catalog, cache = scratch / "catalog", scratch / "home/cache"
        if options.skills:
            multiply(options.skills, catalog, 1)
        else:
            generate(catalog, 400)
        works = build_work(catalog, cache)
        site = catalog / "dist/site"
        subprocess.run([SKILLCHOP, "build"], cwd=catalog, check=True, capture_output=True)
        sizes = [
            (f"MB of {name}", megabytes_in(site / folder), budget)
            for name, (folder, budget) in BUDGET_MB.items()
        ]
        works.append(serve_work(catalog, scratch / "served", scratch / "home-of-serve"))
        running.callback(works[-1].close)
        if options.peers:
            works.append(hugo_work(site, scratch / "hugo", options.peers.absolute()))
        if not options.quick:
            if options.peers:
                works += mkdocs_works(site, scratch / "mkdocs", options.peers.absolute())
            works += tool_work(catalog, scratch / "with-a-tool")
            works += marketplace_work(catalog, scratch / "with-a-marketplace", cache)
            works += start_up_work(catalog)
        measure(works, options.samples)
        if not options.quick:
            copies = copies_work(catalog, scratch / "copies", cache)
            measure(copies, min(options.samples, 3))
            works += copies
        if options.large:
            large = large_work(scratch, cache)
            measure(large, 1)
            works += large
        report(works, sizes)


if __name__ == "__main__":
    main()
