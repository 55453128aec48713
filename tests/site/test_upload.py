"""The zip to upload, which a skill's page makes in real Chromium."""

import subprocess
import zipfile

import pytest
from playwright.sync_api import expect

from license_texts import MIT
from skillchop import limits

BUTTON = 'id="upload.make"'
FOR_ALL = "For claude.ai, the Skills API and OpenAI"
FOR_CLAUDE = "For claude.ai and the Skills API."
NO_ZIP = "no zip to upload"


def members(file):
    with zipfile.ZipFile(file) as zipped:
        return {
            member.filename: (zipped.read(member), member.create_system, member.external_attr)
            for member in zipped.infolist()
        }


@pytest.mark.only_on("posix")
@pytest.mark.parametrize(
    ("language", "label"), [("en", "Make a zip to upload"), ("zh", "生成用于上传的 zip")]
)
def test_the_zip_has_the_bundles_files_in_one_folder(
    sources, serve, visit, peer, tmp_path, language, label
):
    files = {"run.sh": "echo\n", "资料/表.md": "表\n", "a.bin": bytes(range(256)), "empty.txt": ""}
    sources.skill("a", files=files).with_name("run.sh").chmod(0o755)
    sources.write("LICENSE", MIT)
    sources.commit()
    sources.build()
    page = visit(f"{serve(sources.site)}{language}/skills/a/")
    fetched = page.evaluate("performance.getEntriesByType('resource').map(r => r.name)")
    assert [url for url in fetched if "viewer" in url or "bundles" in url] == []

    with page.expect_download() as download:
        page.get_by_role("button", name=label).click()
    assert download.value.suggested_filename == "a.zip"
    bundle = members(sources.bundle("a"))
    names = ["SKILL.md", "BUNDLE-INFO/LICENSE", *files]
    assert members(download.value.path()) == {f"a/{name}": bundle[name] for name in names}
    subprocess.run([peer("unzip"), "-q", download.value.path(), "-d", tmp_path / "out"], check=True)
    assert (tmp_path / "out/a/run.sh").stat().st_mode & 0o100


def test_a_damaged_or_missing_bundle_gives_no_zip_until_it_is_mended(sources, serve, visit):
    sources.skill("a")
    sources.build()
    bundle = sources.bundle("a")
    intact = bundle.read_bytes()
    page = visit(f"{serve(sources.site)}en/skills/a/", tolerating="404")
    button = page.get_by_role("button", name="Make a zip")
    downloads = []
    page.on("download", lambda download: downloads.append(download))

    bundle.write_bytes(intact.replace(b"Do the thing", b"Do bad thing"))
    button.click()
    expect(page.get_by_role("alert")).to_contain_text("does not match its digest")
    bundle.unlink()
    page.route("**/*.zip", lambda route: route.continue_())  # That turns the browser's cache off.
    button.click()
    expect(page.get_by_role("alert")).to_contain_text("could not be made")
    assert downloads == []

    bundle.write_bytes(intact)
    with page.expect_download():
        button.click()
    expect(page.get_by_role("alert")).to_have_count(0)


def test_a_page_has_the_button_or_the_reason(sources, monkeypatch):
    monkeypatch.setattr(limits, "UPLOAD_BYTES", 3000)
    monkeypatch.setattr(limits, "UPLOAD_FILE_BYTES", 2500)
    notes = {f"{number}.txt": "" for number in range(limits.UPLOAD_FILES - 2)}
    heavy = {"a.txt": "a" * 2000, "b.txt": "b" * 2000}
    cases = {
        "synced": ({}, FOR_ALL, ""),
        "most": ({"files": notes}, FOR_ALL, ""),
        "listed": ({"header": "metadata: {tags: [a]}\n"}, FOR_CLAUDE, "metadata that is not text"),
        "long": ({"files": {"a.txt": "a" * 2501}}, FOR_CLAUDE, "a file over"),
        "many": ({"files": notes | {"more.txt": ""}}, NO_ZIP, "200 files at most"),
        "my-claude-notes": ({}, NO_ZIP, "a name with this word"),
        "keyed": ({"version": "1.0"}, NO_ZIP, "these frontmatter keys"),
        "twice": ({"files": {"docs/skill.md": "Text.\n"}}, NO_ZIP, "only one SKILL.md"),
        "zipped": ({"files": {"data.ZIP": b"PK"}}, NO_ZIP, "holds a zip"),
        "heavy": ({"files": heavy}, NO_ZIP, "smaller than"),
    }
    for name, (skill, _, _) in cases.items():
        sources.skill(name, **skill)
    sources.build()
    for name, (_, offer, reason) in cases.items():
        page = sources.page(name)
        assert (offer in page, reason in page, BUTTON in page) == (True, True, offer != NO_ZIP), (
            name
        )


def test_a_yanked_version_and_a_plugin_have_no_button(sources):
    sources.skill("a", header="metadata: {version: '1.0'}\n")
    sources.plugin("kit", {"commands/go.md": "Go.\n"}, version="1.0")
    sources.create_key()
    sources.release()
    sources.build()
    assert BUTTON in sources.page("a")
    assert BUTTON not in (sources.site / "en/plugins/kit/index.html").read_text("utf-8")
    sources.yank("a@1.0")
    sources.build()
    assert BUTTON not in sources.page("a")
