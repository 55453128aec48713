"""`mirror` keeps a verified copy of a site, and leaves a site that works whatever happens."""

import os
import shutil
from pathlib import Path

import pytest

from skillchop.build import signing
from skillchop.model.layout import CHECKSUMS, CHECKSUMS_SIGNATURE, SIGNED_ROOT
from support import Sources, set_home, tree

PAGE = "en/skills/a/index.html"


class Office:
    """A catalog with the released skills `a` and `b`, its site on the web, and a mirror of it."""

    def __init__(self, sources, route, tmp_path):
        self.sources = sources
        self.folder = tmp_path / "office/skills"
        self.requests = []
        self.site_for = lambda path: sources.site
        self.url = route(self._folder_for)
        sources.skill("a", "Old.", version="1")
        sources.skill("b", version="1")
        sources.create_key()
        sources.release()
        sources.build()
        self.old_site = shutil.copytree(sources.site, tmp_path / "old")

    def _folder_for(self, path):
        self.requests.append(path[1:])
        return self.site_for(path[1:])

    def mirror(self, *more, source=None, folder=None):
        self.requests.clear()
        arguments = source or self.url, folder or self.folder, "--signer", self.sources.signer
        return self.sources.cli("mirror", *arguments, "--json", *more)

    def publish_next(self):
        self.sources.skill("a", "New.", version="2")
        self.sources.release()
        self.sources.build()


@pytest.fixture
def office(sources, route, tmp_path, monkeypatch):
    # A connection that finds the server's queue full waits a second.
    monkeypatch.setattr("socketserver.TCPServer.request_queue_size", 64)
    return Office(sources, route, tmp_path)


def become_another_user(monkeypatch, folder):
    monkeypatch.setenv("SKILLCHOP_HOME", str(folder))


def test_only_what_changed_is_fetched(office, sources, cli):
    office.mirror().ok()
    old = tree(office.folder)
    assert old == tree(sources.site)
    assert office.mirror().ok().data["fetched"] == 0
    assert office.requests == [SIGNED_ROOT]

    office.publish_next()
    cli("catalog", "add", "lab", office.url).ok()
    office.requests.clear()
    cli("mirror", "lab", office.folder).ok()
    new = tree(sources.site)
    assert tree(office.folder) == new
    assert sorted(office.requests) == sorted(path for path in new if new[path] != old.get(path))


@pytest.mark.parametrize("path", [PAGE, CHECKSUMS, CHECKSUMS_SIGNATURE, SIGNED_ROOT])
def test_a_damaged_mirror_is_mended(office, sources, path):
    office.mirror().ok()
    (office.folder / path).write_text("damaged")
    office.mirror().ok()
    assert tree(office.folder) == tree(sources.site)


def test_a_purge_reaches_an_office_by_way_of_a_stick(office, sources, cli, tmp_path, home):
    def carry():
        office.mirror(folder=tmp_path / "stick").ok()
        office.mirror(source=tmp_path / "stick").ok()

    carry()
    cli("install", "a", "--from", office.folder, "--host", "claude-code", "--yes").ok()
    bundle = office.folder / sources.record("a")["bundle"]["url"]
    office.publish_next()
    carry()
    assert bundle.exists()
    sources.yank("a@1", "--purge")
    sources.build()
    carry()
    assert not bundle.parent.exists()
    assert tree(office.folder) == tree(sources.site)
    cli("update", "--yes").ok()
    assert "New." in (home / ".claude/skills/a/SKILL.md").read_text()


def test_an_unknown_signer_needs_a_decision(office, cli):
    result = cli("mirror", office.url, office.folder, "--json")
    assert (result.code, result.error) == (3, "skillchop.trust_needed")
    assert not office.folder.parent.exists()


@pytest.mark.parametrize("has_pin", [True, False])
def test_it_goes_back_only_if_told_to(office, sources, monkeypatch, tmp_path, has_pin):
    office.publish_next()
    office.mirror().ok()
    if not has_pin:
        become_another_user(monkeypatch, tmp_path / "colleague")
    assert "--accept-older" in office.mirror(source=office.old_site).hint
    assert tree(office.folder) == tree(sources.site)
    office.mirror("--accept-older", source=office.old_site).ok()
    assert tree(office.folder) == tree(office.old_site)


@pytest.mark.parametrize("name", ["other", "lab"])
def test_another_catalog_does_not_take_its_place(office, cli, tmp_path, name):
    office.mirror().ok()
    other = Sources(tmp_path / "elsewhere" / name, cli)
    other.skill("c")
    other.create_key()
    other.build()
    cli("catalog", "add", "other", other.site, "--signer", other.signer).ok()
    assert cli("mirror", "other", office.folder).code == 1
    assert tree(office.folder) == tree(office.old_site)
    named = cli("mirror", "other", office.folder, "--signer", other.signer)
    assert (named.code == 0) == (name == "lab")  # As after a lost key.


def test_it_follows_a_change_of_key_and_never_returns(office, sources, monkeypatch, tmp_path):
    office.mirror().ok()
    sources.maintain("key", "rotate")
    sources.build()
    office.mirror().ok()
    become_another_user(monkeypatch, tmp_path / "colleague")
    assert office.mirror("--accept-older", source=office.old_site).code == 1
    assert tree(office.folder) == tree(sources.site)


@pytest.mark.parametrize("path", [PAGE, CHECKSUMS, CHECKSUMS_SIGNATURE])
@pytest.mark.parametrize("damage", [Path.unlink, lambda file: file.write_text("altered")])
def test_a_source_that_is_not_as_signed_changes_nothing(office, sources, path, damage):
    office.mirror().ok()
    office.publish_next()
    damage(sources.site / path)
    for source in (office.url, sources.site):
        assert [found[1] for found in office.mirror(source=source).found] == [path]
        assert tree(office.folder) == tree(office.old_site)


@pytest.mark.parametrize("is_old", [lambda path: path in (PAGE, CHECKSUMS_SIGNATURE), None])
def test_an_old_page_in_a_cache_or_a_deploy_under_way_is_got_past(office, sources, is_old):
    office.publish_next()
    is_old = is_old or {SIGNED_ROOT, CHECKSUMS, CHECKSUMS_SIGNATURE}.__contains__
    office.site_for = lambda path: office.old_site if is_old(path) else sources.site
    office.mirror().ok()
    assert tree(office.folder) == tree(sources.site)


def test_a_hosts_own_settings_need_not_be_served(office, sources):
    sources.write("catalog/static/CNAME", "example.org")
    sources.commit()
    sources.build()
    (sources.site / "CNAME").unlink()
    whole = tree(sources.site)
    (sources.site / ".nojekyll").unlink()
    assert office.mirror().ok().data["withheld"] == ["CNAME"]
    assert tree(office.folder) == whole


@pytest.mark.parametrize("before", ["nothing", "mirror", "emptied mirror", "copy"])
def test_no_file_of_the_users_is_lost(office, before):
    path = "index.html"
    if "mirror" in before:
        office.mirror().ok()
    if before == "mirror":
        path = "en/notes.txt"
    elif before == "emptied mirror":
        shutil.rmtree(office.folder)
    elif before == "copy":
        shutil.copytree(office.old_site, office.folder)
    office.folder.mkdir(parents=True, exist_ok=True)
    (office.folder / path).write_text("mine")
    held = tree(office.folder)
    result = office.mirror()
    assert (result.error, result.data["files"]) == ("skillchop.output_not_ours", [path])
    assert tree(office.folder) == held


def test_a_plain_copy_is_taken_over_and_its_repository_stays(office, sources):
    shutil.copytree(office.old_site, office.folder)
    (office.folder / ".git").mkdir()
    (office.folder / ".git/HEAD").write_text("mine")
    office.publish_next()
    office.mirror().ok()
    assert tree(office.folder) == tree(sources.site) | {".git/HEAD": b"mine"}


def test_a_site_cannot_write_into_the_mirrors_repository(office, sources, monkeypatch):
    add_keys = signing._add_keys

    def add_more(workspace, keys, staging):
        staging.add({".GIT/config": b"[core]\n"})
        return add_keys(workspace, keys, staging)

    monkeypatch.setattr(signing, "_add_keys", add_more)
    sources.build()
    assert "no site may have" in office.mirror().json["error"]["message"]
    assert not office.folder.exists()


def test_an_unsigned_source_is_refused_with_the_reason(office, sources):
    for source in (sources.root, sources.root / "skills", f"git+{sources.root.as_uri()}"):
        assert "is unsigned" in office.mirror(source=source).json["error"]["message"]
    assert not office.folder.parent.exists()


@pytest.mark.parametrize("folder", ["dist/site", "dist/site/copy", "dist"])
def test_a_mirror_may_not_overlap_its_source(office, sources, folder):
    result = office.mirror(source=sources.site, folder=sources.root / folder)
    assert "overlap" in result.json["error"]["message"]


def test_a_kill_at_any_write_leaves_a_site_that_installs(
    office, sources, cli, monkeypatch, tmp_path
):
    office.mirror().ok()
    office.publish_next()
    old, new = tree(office.old_site), tree(sources.site)
    steps = []

    def watched(change):
        def run(*arguments, **options):
            change(*arguments, **options)
            with monkeypatch.context() as copying:
                copying.setattr(os, "mkdir", real_mkdir)
                steps.append(shutil.copytree(office.folder.parent, tmp_path / f"step{len(steps)}"))

        return run

    real_mkdir = os.mkdir
    with monkeypatch.context() as patch:
        for name in ("mkdir", "rename", "replace", "unlink"):
            patch.setattr(os, name, watched(getattr(os, name)))
        office.mirror(source=sources.site).ok()
    roots = set()
    for step in steps:  # Each is what a kill at that moment would have left.
        served = tree(step / "skills")
        [site] = [site for site in (old, new) if site[SIGNED_ROOT] == served[SIGNED_ROOT]]
        roots.add(site[SIGNED_ROOT])
        assert all(served[path] in (old.get(path), new.get(path)) for path in site)
        become_another_user(monkeypatch, step / "user")
        set_home(monkeypatch, step)
        trust = "--from", step / "skills", "--signer", sources.signer
        cli("install", "--all", *trust, "--host", "claude-code", "--yes").ok()
        office.mirror(source=sources.site, folder=step / "skills").ok()
        assert tree(step / "skills") == new
    assert len(roots) == 2
