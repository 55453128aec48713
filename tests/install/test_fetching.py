"""What installing many skills over HTTP costs, and that it skips no check."""

import json
import shutil
import signal
import subprocess
import threading
from collections import Counter
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from skillchop import limits
from skillchop.api import Kind, open_catalog
from skillchop.client.state.cache import FileCache
from skillchop.fs.files import digest_of
from support import tree

NAMES = "abcdef"


@pytest.fixture
def served(lab, route):
    """Publish six skills. Return their address, and the list that gathers the requests."""
    lab.write_skills(**dict.fromkeys(NAMES[1:]))
    lab.sources.build()
    requests = []
    return route(lambda path: requests.append(path) or lab.site), requests


def kinds_of(requests):
    kinds = ("index", "pages", "records.", "records/", "bundles")
    return Counter(next((kind for kind in kinds if kind in path), path) for path in requests)


def test_many_skills_cost_one_request_each(lab, served):
    address, requests = served
    lab.install("--all", source=address).ok()
    assert kinds_of(requests) == {"index": 1, "pages": 1, "records.": 1, "bundles": len(NAMES)}


def test_reviews_cost_no_round_trip(lab, served, route, home):
    for name in "ab":
        lab.sources.review(name)
    lab.sources.build()
    record_and_review = threading.Barrier(2)

    def when_both_were_requested(path):
        if "/records/" in path or "/reviews/" in path:
            record_and_review.wait(timeout=10)
        return lab.site

    lab.install("a", source=route(when_both_were_requested)).ok()
    shutil.rmtree(home / "skillchop/cache/files")
    address, requests = served
    lab.install(*NAMES[1:], source=address).ok()
    assert not [path for path in requests if "/reviews/" in path]


def test_an_unchanged_root_ends_an_update_even_without_the_cache(lab, served, home):
    address, requests = served
    lab.install("--all", source=address).ok()
    shutil.rmtree(home / "skillchop/cache/files")
    requests.clear()
    assert lab.cli("update", "--yes").ok().out.startswith("unchanged 6 skills for claude-code: a")
    assert kinds_of(requests) == {"index": 1}
    lab.publish(version="1.1.0")
    outcomes = Counter(item["outcome"] for item in lab.run("update").ok().data["items"])
    assert (outcomes, kinds_of(requests)["bundles"]) == ({"updated": 1, "unchanged": 5}, 1)


def test_an_unchanged_root_ends_outdated_too(lab, served):
    address, requests = served
    lab.install("--all", source=address).ok()
    requests.clear()
    assert lab.cli("outdated", "--json").ok().data["items"] == []
    assert kinds_of(requests) == {"index": 1}


@pytest.mark.parametrize("command", [["update", "--yes"], ["outdated"]])
def test_the_roots_of_several_catalogs_are_requested_at_once(lab, served, route, command):
    meeting = []

    def when_both_have_asked(path):
        for barrier in meeting:
            barrier.wait(timeout=10)
        return lab.site

    for name in "ab":
        lab.install(name, source=route(when_both_have_asked)).ok()
    meeting.append(threading.Barrier(2))
    lab.cli(*command).ok()


def test_the_pages_of_a_list_are_requested_at_once(lab, route):
    lab.write_skills(**{f"s{number}": None for number in range(100)})
    lab.sources.build()
    both_pages = threading.Barrier(2)

    def when_both_were_requested(path):
        if "/pages/" in path:
            both_pages.wait(timeout=10)
        return lab.site

    with open_catalog(route(when_both_were_requested), lab.signer) as catalog:
        assert len(list(catalog.items(Kind.SKILL))) == 101


def test_only_a_damaged_cache_entry_is_fetched_again(lab, served, home):
    address, requests = served
    lab.install("--all", source=address).ok()
    digest = lab.sources.record("c")["bundle"]["digest"]
    (home / "skillchop/cache/files" / digest.removeprefix("sha256:")).write_text("damaged")
    requests.clear()
    lab.install("--all", source=address, host="codex").ok()
    assert kinds_of(requests) == {"index": 1, "bundles": 1}
    assert tree(home / ".agents/skills") == tree(lab.skills)


def test_the_cache_stays_within_its_bound(home, monkeypatch):
    monkeypatch.setattr(limits, "DOWNLOAD_CACHE_BYTES", 25)
    for number in range(5):
        cache, data = FileCache(writable=True), bytes([number]) * 10
        cache.add(digest_of(data), data)
        cache.trim()
    assert len(tree(home / "skillchop/cache/files")) == 2


@pytest.mark.parametrize(
    ("pattern", "placed"),
    [("bundles/c/*/*.zip", "abdef"), ("api/v1/records.*", ""), ("api/v1/pages/*", "")],
)
def test_a_file_that_was_tampered_with_is_refused(lab, served, pattern, placed):
    for file in lab.site.glob(pattern):
        file.write_bytes(file.read_bytes().replace(b"1.0.0", b"1.0.1"))
    result = lab.install("--all", source=served[0])
    assert (result.code, "verify.file-changed" in result.out) == (1, True)
    assert "".join(sorted(path.name for path in lab.skills.glob("*"))) == placed


def test_a_site_that_takes_one_request_at_a_time_still_installs(lab, served, monkeypatch):
    monkeypatch.setattr(limits, "FETCH_PAUSE_SECONDS", 0.01)
    busy, refusals = threading.Lock(), []

    class Handler(SimpleHTTPRequestHandler):
        def do_GET(self):
            self.directory = str(lab.site)
            if not busy.acquire(blocking=False):
                refusals.append(self.path)
                self.send_error(429)
                return
            threading.Event().wait(0.1)
            busy.release()
            super().do_GET()

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        result = lab.install("--all", source=f"http://127.0.0.1:{server.server_port}/")
        server.shutdown()
    assert (len(result.ok().data["items"]), bool(refusals)) == (len(NAMES), True)


@pytest.mark.parametrize("refused", ["index", "pages", "records"])
def test_the_pace_recovers_after_one_refusal(lab, monkeypatch, refused):
    monkeypatch.setattr(limits, "FETCH_PAUSE_SECONDS", 0.01)
    lab.write_skills(**{f"s{number:02}": None for number in range(38)})
    lab.sources.build()
    first_refusal = threading.Lock()
    last_eight = threading.Barrier(8)

    class Handler(SimpleHTTPRequestHandler):
        def do_GET(self):
            self.directory = str(lab.site)
            if refused in self.path and first_refusal.acquire(blocking=False):
                self.send_error(503)
                return
            if "/bundles/s3" in self.path:
                last_eight.wait(timeout=10)
                met.append(self.path)
            super().do_GET()

    class Server(ThreadingHTTPServer):
        request_queue_size = limits.FETCHES_AT_ONCE

    met = []
    with Server(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        result = lab.install("--all", source=f"http://127.0.0.1:{server.server_port}/")
        server.shutdown()
    assert (len(result.ok().data["items"]), len(met)) == (39, 8)


@pytest.mark.only_on("posix")
def test_ctrl_c_does_not_wait_for_the_downloads(lab, served, route):
    waiting, over = threading.Event(), threading.Event()

    def stall_bundles(path):
        if "bundles" in path:
            waiting.set()
            over.wait()
        return lab.site

    options = ["--from", route(stall_bundles), "--signer", lab.signer, "--host", "codex"]
    process = subprocess.Popen(
        ["skillchop", "install", "--all", *options, "--yes", "--json"],
        stdout=subprocess.PIPE,
    )
    try:
        assert waiting.wait(60)
        process.send_signal(signal.SIGINT)
        printed, _ = process.communicate(timeout=limits.FETCH_SILENCE_SECONDS - 5)
    finally:
        over.set()
    assert json.loads(printed)["error"]["code"] == "skillchop.cancelled"


def test_many_skills_get_one_row_each_with_the_powers_first(lab, served):
    options = ["--from", served[0], "--signer", lab.signer, "--host", "codex", "--yes"]
    result = lab.cli("install", "--all", *options).ok()
    rows = [line for line in result.err.splitlines() if line.startswith(("Install", " "))]
    assert rows == [
        "Install a 1.0.0  power: script: scripts/run.sh",
        *(f"Install {name} 1.0.0" for name in NAMES[1:]),
    ]
    assert result.out.startswith("installed 6 skills for codex")
