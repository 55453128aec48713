"""Measure search in a large catalog: bytes fetched, the command's time, and key presses.

    python benchmarks/search.py [--skills FOLDER --queries FILE] [--entries 10000] [--keep FOLDER]
    python benchmarks/search.py [--queries FILE] --reuse FOLDER

The skills are generated, or else copied until there are enough. `--reuse` builds nothing, and
measures the site that `--keep` left.
"""

import argparse
import json
import os
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from math import ceil
from pathlib import Path

from generated import generate, multiply
from playwright.sync_api import Page, sync_playwright

from skillchop.model import layout
from skillchop.trust.root import verify_root

QUERIES = ["emission report", "skill-00042", "排放清单", "I want the daily mean of a station", "zz"]
SAMPLES, TYPED_QUERIES = 15, 4
# A timer set within an animation frame runs once that frame has been laid out and painted.
STOPWATCH = """async () => {
  const index = await openIndex();
  window.timings = { box: [], results: [] };
  let pressed;
  const afterPaint = (list, start) =>
    requestAnimationFrame(() => setTimeout(() => list.push(performance.now() - start)));
  const onKey = (event) => afterPaint(timings.box, (pressed = event.timeStamp));
  addEventListener("beforeinput", onKey, true);
  window.waitsForPause = (typed) => index.isPremature(typed);
  const onResults = () =>
    waitsForPause(byId("search.words").value) || afterPaint(timings.results, pressed);
  new MutationObserver(onResults).observe(byId("search.count"), { childList: true });
}"""
KEY_MILLISECONDS = 120  # 100 words a minute.


class Counting(SimpleHTTPRequestHandler):
    """Serves a folder uncompressed, and notes the size of all that search fetches."""

    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    sizes: list[int] = []  # noqa: RUF012

    def copyfile(self, source, target) -> None:
        if self.path.startswith(("/api/", "/documents/", "/assets/results.", "/en/titles.json")):
            self.sizes.append(os.fstat(source.fileno()).st_size)
        super().copyfile(source, target)

    def log_message(self, format: str, *args: object) -> None:
        pass


def skillchop(folder: Path, *arguments: str) -> dict:
    command = [sys.executable, "-c", "from skillchop.cli import main; main()", *arguments, "--json"]
    environment = os.environ | {"SKILLCHOP_HOME": str(folder / "home")}
    printed = subprocess.check_output(command, cwd=folder / "catalog", env=environment)
    return json.loads(printed)["data"]


def build_site(folder: Path, skills: Path | None, entries: int) -> None:
    """Build a catalog in `folder`, or again if it is there."""
    if not (root := folder / "catalog").exists():
        if skills:
            multiply(skills, root, ceil(entries / len(list(skills.rglob("SKILL.md")))))
        else:
            generate(root, entries)
        skillchop(folder, "init")
    skillchop(folder, "build")


def report(what: str, samples: list[float], unit: str, budget: int | None = None) -> bool:
    """Print a row, and return whether its 95th percentile is within the budget."""
    tail = statistics.quantiles(samples, n=20, method="inclusive")[-1]
    figures = " | ".join(f"{n:.0f}" for n in (statistics.median(samples), tail, max(samples)))
    print(f"| {what}, {unit} | {len(samples)} | {figures} | {budget or ''} |", flush=True)
    return not budget or tail <= budget


def measure_command(folder: Path, signer: str, address: str, queries: list[str]) -> list[bool]:
    wall, processor, fetched = [], [], []
    for query in queries:
        started, before = time.perf_counter(), resource.getrusage(resource.RUSAGE_CHILDREN)
        skillchop(folder, "search", query, "--from", "dist/site", "--signer", signer)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        wall.append(1000 * (time.perf_counter() - started))
        processor.append(1000 * (sum(after[:2]) - sum(before[:2])))
        Counting.sizes.clear()
        skillchop(folder, "search", query, "--from", address, "--signer", signer)
        fetched.append(sum(Counting.sizes) / 1000)
    return [
        report("`skillchop search` on the built folder", wall, "ms", 500),
        report("The same, processor time", processor, "ms"),
        report("`skillchop search` over HTTP", fetched, "KB", 500),
    ]


def first_search(page: Page, address: str, query: str) -> float:
    Counting.sizes.clear()
    page.goto(f"{address}en/")
    page.get_by_role("searchbox").fill(query)
    page.get_by_role("status").filter(has_text="found").wait_for()
    page.wait_for_timeout(1000)  # For the lines of context.
    return sum(Counting.sizes) / 1000


def time_key_presses(page: Page, address: str, query: str) -> dict[str, list[float]]:
    """Type without a pause. A key that waits for one, such as a word's first, has no results."""
    page.goto(f"{address}en/?q=")
    page.get_by_role("status").filter(has_text="found").wait_for()
    page.evaluate(STOPWATCH)
    page.get_by_role("searchbox").focus()
    Counting.sizes.clear()
    expected = 0
    for length, key in enumerate(query[:60], 1):
        expected += not page.evaluate("(typed) => waitsForPause(typed)", query[:length])
        page.keyboard.type(key)
        time.sleep(KEY_MILLISECONDS / 1000)
        while page.evaluate("timings.results.length") < expected:
            page.wait_for_timeout(40)
    return page.evaluate("timings") | {"fetched": [sum(Counting.sizes) / 1000]}


def measure_site(address: str, queries: list[str]) -> list[bool]:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))

        def in_new_page(measure, query):
            with browser.new_context() as context:
                return measure(context.new_page(), address, query)

        fetched = [in_new_page(first_search, query) for query in queries]
        typed = [in_new_page(time_key_presses, query) for query in queries[:TYPED_QUERIES]]
    samples = {key: [n for timings in typed for n in timings[key]] for key in typed[0]}
    return [
        report("The site's first search", fetched, "KB", 500),
        report("A key press, until it is painted", samples["box"], "ms", 50),
        report("A key press, until its results are painted", samples["results"], "ms", 50),
        report("Typing 60 characters key by key", samples["fetched"], "KB"),
    ]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--skills", type=Path, help="a folder of real skills")
    parser.add_argument("--queries", type=Path, help="as for search_quality.py")
    parser.add_argument("--entries", type=int, default=10_000)
    parser.add_argument("--keep", type=Path, help="keep the catalog here, for the next run")
    parser.add_argument("--reuse", type=Path, help="measure the site kept here, as it is")
    options = parser.parse_args()
    queries = QUERIES
    if options.queries:
        lines = options.queries.read_text("utf-8-sig").strip().splitlines()
        queries = [json.loads(line)["query"] for line in lines[:: ceil(len(lines) / SAMPLES)]]
    with tempfile.TemporaryDirectory() as scratch:
        folder = (options.reuse or options.keep or Path(scratch)).resolve()
        if not options.reuse:
            build_site(folder, options.skills, options.entries)
        site = folder / "catalog/dist/site"
        signer = verify_root((site / layout.SIGNED_ROOT).read_bytes()).key.signer
        handler = partial(Counting, directory=site)
        with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
            threading.Thread(target=server.serve_forever, daemon=True).start()
            address = f"http://127.0.0.1:{server.server_port}/"
            print("| Work | Samples | Median | 95th percentile | Worst | Budget |")
            print("|---|---|---|---|---|---|")
            within = measure_command(folder, signer, address, queries)
            within += measure_site(address, queries)
    return int(not all(within))


if __name__ == "__main__":
    sys.exit(main())
