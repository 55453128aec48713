import os
import re
import shlex
import shutil
import subprocess

import pytest
from playwright.sync_api import expect

from skillchop.hosts import HOSTS
from skillchop.site.assets import HOST_CHOICES

EVERY_KIND_OF_PAGE = [
    "en/",
    "zh/",
    "en/?q=in&kind=skill",
    "en/lists/skills/2/",
    "en/guide/",
    "en/skills/inventory/",
    "zh/skills/inventory/references/layout/",
    "zh/skills/shaky/",
    "en/skills/gone/",
    "en/tools/total_up/",
    "zh/methods/accounting/",
    "en/datasets/factors/",
    "en/datasets/spare/",
    "404.html",
]
UNFOLD = "document.querySelectorAll('details').forEach(one => one.open = true)"
AXE = """axe.run({resultTypes: ['violations']}).then(({violations}) => violations
    .filter(one => ['serious', 'critical'].includes(one.impact))
    .map(one => `${one.id}: ${one.nodes[0].html}`))"""


@pytest.fixture
def faults_in(peer):
    axe = peer("node_modules/axe-core/axe.min.js").read_text("utf-8")

    def check(page):
        if "?" in page.url:
            page.locator('[id="search.results"] a').first.wait_for()
        page.evaluate(UNFOLD)
        page.evaluate(axe)
        return page.evaluate(AXE)

    return check


@pytest.mark.parametrize("theme", ["light", "dark"])
def test_axe_finds_no_serious_fault(visit, address, faults_in, theme):
    page = visit(f"{address}en/", color_scheme=theme)
    for path in EVERY_KIND_OF_PAGE:
        page.goto(address + path)
        assert faults_in(page) == [], path


@pytest.mark.parametrize("color", ["#ff0", "#000040"])
def test_any_colour_is_readable_in_both_themes(visit, serve, sources, faults_in, color):
    sources.settings(f'color: "{color}"\n')
    sources.skill("a", "[A link](https://example.org/)\n", files={"run.py": "pass\n"})
    sources.build()
    page = visit(f"{serve(sources.site)}en/skills/a/")
    accents = set()
    for theme in ("light", "dark"):
        page.emulate_media(color_scheme=theme)
        assert faults_in(page) == []
        accents.add(page.get_by_text("A link").evaluate("a => getComputedStyle(a).color"))
    assert accents & {"rgb(255, 255, 0)", "rgb(0, 0, 64)"}


def test_a_phone_never_scrolls_sideways(visit, address):
    page = visit(f"{address}en/", viewport={"width": 360, "height": 700})
    for path in EVERY_KIND_OF_PAGE:
        page.goto(address + path, wait_until="networkidle" if "?" in path else "load")
        page.evaluate(UNFOLD)
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, path


def test_a_large_collections_command_leaves_room_for_its_skills(visit, serve, sources):
    names = [f"skill-with-a-long-name-{number}" for number in range(40)]
    for name in names:
        sources.skill(name)
    sources.collections({"many": names})
    sources.build()
    address = f"{serve(sources.site)}en/collections/many/"
    page = visit(address, viewport={"width": 360, "height": 900})
    command = page.locator(".command:visible")
    expect(command).to_contain_text(names[-1])
    assert command.bounding_box()["height"] < 320


def test_a_heading_links_to_itself(visit, address):
    page = visit(f"{address}zh/skills/inventory/")
    page.get_by_role("heading", name="窑尘", exact=True).locator("a").click()
    expect(page.locator(":target")).to_have_text("窑尘")


def test_without_javascript_the_plain_text_is_saved_as_it_was_signed(visit, address, showcase):
    page = visit(f"{address}zh/skills/inventory/", java_script_enabled=False)
    with page.expect_download() as saving:
        page.get_by_role("link", name="纯文本").first.click()
    signed = showcase.site / "documents" / saving.value.suggested_filename
    assert saving.value.path().read_bytes() == signed.read_bytes()
    assert "窑尘" in signed.read_text("utf-8")


def test_the_language_switch_keeps_the_section_and_the_search(visit, address):
    page = visit(f"{address}en/skills/inventory/")
    page.get_by_role("navigation").get_by_role("link", name="Kiln dust").click()
    expect(page.locator(".contents [aria-current]")).to_have_text("Kiln dust")
    page.get_by_role("link", name="中文").click()
    expect(page.get_by_role("heading", name="窑尘")).to_be_in_viewport()
    page.get_by_role("searchbox").fill("fuel")
    page.get_by_role("link", name="English").click()
    expect(page.get_by_role("status")).to_have_text("1 found")
    assert page.url.startswith(f"{address}en/skills/inventory/?q=fuel")


@pytest.mark.parametrize(("locale", "language"), [("zh-CN", "zh"), ("fr-FR", "en")])
def test_the_root_leads_to_the_readers_language(visit, address, locale, language):
    expect(visit(address, locale=locale)).to_have_url(f"{address}{language}/")


def test_an_old_address_leads_to_the_entry(visit, address):
    page = visit(f"{address}zh/skills/old-inventory/", java_script_enabled=False)
    expect(page).to_have_url(f"{address}zh/skills/inventory/")


def test_the_404_page_finds_home_from_any_depth_in_the_readers_theme(visit, address, showcase):
    page = visit(f"{address}en/", color_scheme="light", tolerating="404")
    page.get_by_role("button", name="light and dark").click()
    for path in ("en/skills/no/such/", "skills/x/", "zh-CN/", "skills/en/x.html", "x"):
        page.route(address + path, lambda route: route.fulfill(path=showcase.site / "404.html"))
        page.goto(address + path)
        expect(page.get_by_role("link", name="实验室")).to_have_attribute("href", f"{address}zh/")
        expect(page.locator("html")).to_have_css("color-scheme", "dark")


def test_the_theme_is_remembered(visit, address):
    page = visit(f"{address}en/", color_scheme="light")
    page.get_by_role("button", name="light and dark").click()
    page.goto(f"{address}zh/guide/")
    expect(page.locator("html")).to_have_css("color-scheme", "dark")


def test_a_copied_command_has_this_address_and_the_remembered_host(visit, address, showcase, copy):
    page = visit(f"{address}en/skills/shaky/")
    page.get_by_label("Host").select_option("gemini")
    page.get_by_label("Scope").select_option("project")
    page.goto(f"{address}en/skills/inventory/")
    assert copy(page.locator(".command:visible").first) == (
        f"npx skills add {address} --skill inventory --agent gemini-cli"
    )
    page.get_by_label("skillchop").check()
    assert copy(page.locator(".command:visible").first) == (
        f"skillchop install inventory --from {address} --signer {showcase.signer} "
        "--host gemini --scope project"
    )


def run_copied(peer, route, command, folder):
    shell = peer("powershell/bin/pwsh" if route == "PowerShell" else "sh")
    environment = os.environ | {"TMPDIR": str(folder), "POWERSHELL_TELEMETRY_OPTOUT": "1"}
    return subprocess.run(
        [shell, "-c", command], cwd=folder, env=environment, capture_output=True, text=True
    )


def copy_steps(page, copy, way):
    """Copy a skill's own lines, follow the link to the guide, and copy its four steps."""
    page.get_by_label(way).check()
    variables = copy(page.locator(".install .command:visible"))
    page.get_by_role("link", name="the guide's steps").click()
    section = page.locator("section:has(:target)")
    section.locator("summary").click()
    return variables, [copy(step) for step in section.locator(".command").all()]


@pytest.mark.parametrize("way", ["By hand", "PowerShell"])
def test_copied_steps_install_disable_enable_and_uninstall(
    visit, address, copy, peer, home, way, tmp_path
):
    (work := tmp_path / "work").mkdir()
    for program in ("curl", "sha256sum", "unzip"):
        peer(program)
    page = visit(f"{address}en/skills/inventory/")
    page.get_by_label("Host").select_option("codex")
    variables, (install, enable, disable, uninstall) = copy_steps(page, copy, way)
    only_the_folder = variables.splitlines()[0]
    for lines, succeeds, left in [
        ((variables, install, install), True, ["skills"]),
        ((only_the_folder, uninstall), False, ["skills"]),
        ((variables, disable), True, ["skills-disabled"]),
        ((variables, enable), True, ["skills"]),
        ((variables, uninstall), True, []),
    ]:
        assert (run_copied(peer, way, "\n".join(lines), work).returncode == 0) == succeeds
        assert not list(work.glob("*/*.zip")) + list(work.glob("inventory*"))
        assert [one.parts[-3] for one in home.glob(".agents/*/inventory/SKILL.md")] == left


def test_the_guides_commands_manage_what_a_page_installs(showcase, read, cli, home):
    [install] = re.findall(
        "skillchop (install inventory .*)", read(showcase, "en/skills/inventory").text
    )
    cli(*shlex.split(install.replace("CATALOG_URL/", str(showcase.site))), "--yes").ok()
    steps = re.findall(r"skillchop (\w+) NAME", read(showcase, "en/guide").text)
    places = [["skills"], ["skills-disabled"], ["skills"], []]
    for step, left in zip(steps, places, strict=True):
        cli(step, "inventory", *["--yes"] * (step == "uninstall")).ok()
        assert [one.parts[-3] for one in home.glob(".claude/*/inventory/SKILL.md")] == left


def test_the_skills_cli_knows_every_host_by_the_name_we_give(showcase, peer, home):
    agents = [choice["agent"] for choice in HOST_CHOICES]
    add = ["add", showcase.root / "skills/inventory", "--global", "--yes", "--agent", *agents]
    subprocess.run(
        [peer("unshare"), "-rn", peer("node"), peer("skills"), *add],
        env={"HOME": str(home), "DO_NOT_TRACK": "1", "DISABLE_TELEMETRY": "1"},
        stdin=subprocess.DEVNULL,
        check=True,
    )
    assert len(agents) == len(HOSTS)
    assert (home / ".claude/skills/inventory/SKILL.md").exists()


def test_commands_stop_at_a_changed_bundle_and_a_preview_says_why_not_for_a_project(
    visit, serve, sources, copy, peer, home, tmp_path
):
    sources.skill("a")
    sources.build()
    [bundle] = sources.site.glob("bundles/a/*/*.zip")
    bundle.write_bytes(bundle.read_bytes() + b"more")
    page = visit(f"{serve(sources.site)}en/skills/a/")
    page.get_by_label("skillchop").check()
    why_not = page.get_by_text("does not install a preview into a project")
    expect(why_not).to_be_hidden()
    page.get_by_label("Scope").select_option("project")
    expect(why_not).to_be_visible()
    for route in ("By hand", "PowerShell"):
        variables, steps = copy_steps(page, copy, route)
        page.go_back()
        ran = run_copied(peer, route, f"{variables}\n{steps[0]}", tmp_path)
        assert "FAILED" in ran.stdout + ran.stderr
        assert not (tmp_path / ".claude").exists()


def test_the_command_of_a_yanked_version_installs_it(showcase, read, cli):
    page = read(showcase, "en/skills/shaky")
    yanked, sound = re.findall(r"skillchop (install shaky@.*)", page.text)
    assert "--accept-yanked" not in sound
    cli(*shlex.split(yanked.replace("CATALOG_URL/", str(showcase.site))), "--yes").ok()


def test_a_yanks_reason_stands_apart_from_the_next_sentence(sources, read):
    sources.skill("a", version="1.0")
    sources.create_key()
    sources.commit()
    sources.run("release", "--yes").ok()
    sources.run("yank", "a@1.0", "--purge", "--reason", "no full stop", "--yes").ok()
    sources.commit()
    sources.build()
    assert "no full stop<br>" in read(sources, "en/skills/a").source


def test_pages_work_without_javascript(visit, address):
    page = visit(address, java_script_enabled=False)
    for name in ("English", "See all 42", "Next", "Next", "Air inventory"):
        page.get_by_role("link", name=name).click()
    expect(page.get_by_role("searchbox")).to_be_hidden()
    page.get_by_label("By hand").check()
    expect(page.locator(".command:visible").first).to_contain_text("url='CATALOG_URL/bundles/")
    page.get_by_role("link", name="other hosts").click()
    expect(page.get_by_role("row", name="Codex")).to_contain_text('dir="$HOME/.agents"')


def test_pages_work_from_a_folder(visit, showcase, tmp_path):
    folder = shutil.copytree(showcase.site, tmp_path / "a stick")
    page = visit((folder / "index.html").as_uri())
    page.get_by_role("link", name="inventory", exact=True).click()
    expect(page.locator(".command").first).to_contain_text(f"add '{folder.as_posix()}/'")


def test_a_skills_page_needs_under_60_kb_of_css_and_js(visit, address):
    sizes = visit(f"{address}en/skills/inventory/").evaluate(
        "performance.getEntriesByType('resource')"
        ".filter(r => /[.](css|js)$/.test(r.name)).map(r => r.decodedBodySize)"
    )
    assert 0 < sum(sizes) < 60_000
