import re
import socket
import subprocess
import sys
import time
from contextlib import ExitStack

import httpx
import pytest
from playwright.sync_api import expect

from support import Sources

SLOW = {"timeout": 60_000}


@pytest.fixture
def start(sources):
    """Run `skillchop serve`, and return its address. List it before `visit`, which polls it."""
    with ExitStack() as stack:

        def run():
            program = [sys.executable, "-c", "from skillchop.cli import main; main()"]
            arguments = ["serve", "--port", "0", "--root", sources.root]
            process = subprocess.Popen([*program, *arguments], stdout=subprocess.PIPE, text=True)
            stack.enter_context(process)
            stack.callback(process.terminate)
            return re.search(r"http://\S+", process.stdout.readline())[0]

        yield run


def test_a_page_reloads_on_an_edit_and_keeps_the_last_good_site(start, visit, sources):
    sources.skill("a", "First.\n")
    page = visit(f"{start()}en/skills/a/")
    sources.skill("a", "Second.\n")
    expect(page.get_by_role("article")).to_have_text("Second.", **SLOW)

    sources.write("skills/a/SKILL.md", "---\nname: <b>A\ndescription: Bad.\n---\nThird.\n")
    expect(page.get_by_role("alert")).to_contain_text("SKILL.md:2: skill.name-invalid", **SLOW)
    page.reload()
    expect(page.get_by_role("article")).to_have_text("Second.")
    expect(page.get_by_role("alert")).to_be_visible()

    sources.skill("a", "Second.\n")
    expect(page.get_by_role("alert")).to_be_hidden(**SLOW)


def test_a_catalog_that_starts_broken_appears_once_it_is_mended(start, visit, sources):
    page = visit(f"{start()}en/", tolerating="503")
    expect(page.get_by_role("alert")).to_contain_text("skillchop init")
    sources.skill("a")
    expect(page.get_by_role("heading", level=1)).to_have_text("lab", **SLOW)


def test_the_preview_verifies_and_leaves_the_real_build_alone(sources, start, cli):
    sources.skill("a")
    sources.create_key()
    publisher = sources.build()
    root = (sources.site / "api/v1/index.json").read_bytes()
    address = start()
    served = httpx.get(f"{address}api/v1/index.json").json()
    assert served["preview"]
    assert served["signer"]["id"] != publisher
    cli("verify", address, "--signer", served["signer"]["id"]).ok()
    assert (sources.site / "api/v1/index.json").read_bytes() == root


def test_it_serves_only_the_build_and_only_to_its_own_pages(sources, start):
    sources.skill("a")
    with httpx.Client(base_url=start()) as client:
        assert client.get("en/").status_code == 200
        assert client.get("en/skills?q=a").headers["Location"] == "/en/skills/?q=a"
        assert client.get("en/", headers={"Host": "other.example"}).status_code == 403
        assert client.get("en/", headers={"Origin": "http://other.example"}).status_code == 403
        for path in ("skills/a/SKILL.md", "%2e%2e/.site.skillchop/written", "assets/", "%00"):
            missing = client.get(path)
            assert (missing.status_code, "no page at this address" in missing.text) == (404, True)


def test_a_page_that_knows_the_status_is_answered_only_when_there_is_news(sources, start):
    sources.skill("a")
    with httpx.Client(base_url=start()) as client:
        first = client.get(".skillchop/status.json").json()
        again = f".skillchop/status.json?after={first['tag']}"
        with pytest.raises(httpx.ReadTimeout):
            client.get(again, timeout=0.3)
        sources.skill("a", "Edited.\n")
        assert client.get(again, timeout=30).json()["tag"] != first["tag"]


def test_a_port_in_use_is_named(sources):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        result = sources.run("serve", "--port", port)
    assert result.code == 1
    assert f"cannot listen on port {port}" in result.err


@pytest.mark.parametrize("subfolder", ["", "sub"])
def test_a_file_ships_as_soon_as_git_tracks_it(sources, start, subfolder):
    repository = Sources(sources.root, None)
    sources.root /= subfolder
    sources.skill("a")
    repository.commit()
    sources.write("skills/a/later.txt", "")
    page = f"{start()}en/skills/a/"
    assert "later.txt" not in httpx.get(page).text
    repository.git("add", "--all")
    deadline = time.monotonic() + 30
    while "later.txt" not in httpx.get(page).text:
        assert time.monotonic() < deadline
        time.sleep(0.1)


def test_it_shows_what_waits_for_a_release_as_a_draft(sources, start):
    sources.skill("a", "Released text.\n", version="1.0.0")
    sources.skill("b", version="1.0.0")
    sources.create_key()
    sources.commit()
    sources.run("release", "--yes").ok()
    sources.skill("a", "Waiting text.\n", version="1.0.0")
    address = start()
    edited, unedited = (httpx.get(f"{address}en/skills/{name}/").text for name in "ab")
    assert "Waiting text." in edited
    assert ("Draft" in edited, "Draft" in unedited) == (True, False)
