"""Named catalogs, through the command line."""

import json
import shlex
import shutil
import socket
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from click.shell_completion import ShellComplete

from skillchop import limits
from skillchop.cli import skillchop
from skillchop.fs import environment
from support import Sources, in_json

HOST = ("--host", "claude-code", "--yes", "--json")
TOKEN = "not-a-real-token"


class Published(Sources):
    """A built catalog, which the user has added under its folder's name."""

    def __init__(self, root, cli, **bodies):
        super().__init__(root, cli)
        for name, body in bodies.items():
            self.skill(name, body, version="1.0.0")
        self.create_key()
        self.build()
        self.add(self.site).ok()

    def add(self, address, *options):
        add = ("catalog", "add", self.root.name, address, "--signer", self.signer, "--json")
        return self.cli(*add, *options)


@pytest.fixture
def lab(tmp_path, cli):
    skills = {"a": "Tune slow sql queries.\n", "both": "From the lab.\n"}
    return Published(tmp_path / "lab", cli, **skills)


@pytest.fixture
def team(tmp_path, cli, lab):
    skills = {"b": "Write a letter.\n", "both": "From the team.\n", "sql": "Review sql queries.\n"}
    return Published(tmp_path / "team", cli, **skills)


def names(result):
    return [f"{item['catalog']}/{item['id']}" for item in result.ok().data["items"]]


def placed(home, name):
    return (home / ".claude/skills" / name / "SKILL.md").read_text()


def test_status_and_outdated_call_a_catalog_by_the_name_that_commands_take(cli, lab):
    cli("catalog", "remove", "lab").ok()
    cli("catalog", "add", "mine", lab.site).ok()
    cli("install", "a", *HOST).ok()
    assert cli("status").ok().out.splitlines()[1].split()[-3] == "mine"
    lab.skill("a", "Tune any query.\n", version="1.1.0")
    lab.build()
    assert cli("outdated").ok().out.splitlines()[1].split()[-1] == "mine"


def test_adding_pins_the_signer_and_removing_keeps_the_pin(cli, lab):
    assert json.loads(environment.catalogs_file().read_bytes())["schema_version"] == 1
    [item] = cli("catalog", "list", "--json").ok().data["items"]
    assert (item["name"], item["address"], item["signer"]) == ("lab", str(lab.site), lab.signer)
    assert f"skillchop trust remove {lab.signer}" in cli("catalog", "remove", "lab").ok().out
    assert cli("catalog", "list", "--json").ok().data["items"] == []
    assert cli("list", "--json").error == "missing_context"
    cli("list", "--from", lab.site).ok()


def test_nothing_is_added_or_pinned_without_trust(cli, sources):
    sources.skill("a")
    sources.build()
    add = ("catalog", "add", "x", sources.site, "--json")
    assert cli(*add).error == "skillchop.trust_needed"
    assert cli(*add, "--signer", f"sha256:{'0' * 64}").found[0][0] == "verify.signer"
    assert cli("catalog", "list", "--json").data["items"] == []
    assert cli("trust", "list", "--json").data["pins"] == []


@pytest.mark.parametrize("name", ["lab", "again", "a/b", "@x", ".", "", "a b", "x" * 65])
def test_a_name_is_plain_and_stands_for_one_address(cli, lab, team, name):
    before = environment.catalogs_file().read_bytes()
    assert cli("catalog", "add", name, team.site, "--json").error == "invalid_input"
    assert environment.catalogs_file().read_bytes() == before


def test_a_name_grants_no_trust_once_its_pin_is_removed(cli, lab):
    cli("trust", "remove", lab.signer).ok()
    assert cli("install", "a", *HOST).error == "skillchop.trust_needed"


def test_a_catalog_without_its_pin_says_how_to_add_it_again(cli, lab, team):
    cli("trust", "remove", lab.signer).ok()
    command = cli("list").ok().err.split("`")[3].replace("--signer ID", f"--signer {lab.signer}")
    cli(*shlex.split(command)[1:]).ok()
    assert "lab/a" in names(cli("list", "--json"))


def test_search_ranks_all_catalogs_as_one(cli, team):
    assert names(cli("search", "sql", "queries", "--json")) == ["team/sql", "lab/a"]
    assert names(cli("search", "tune", "slow", "queries", "--json"))[0] == "lab/a"
    assert "team/b " in cli("search", "letter").ok().out


@pytest.mark.parametrize("limit", [1, 2, 3, 5])
@pytest.mark.parametrize("query", [("list",), ("search", "about")])
def test_cursors_lead_through_every_catalog(cli, team, query, limit):
    seen, cursor = [], ()
    while True:
        page = cli(*query, "--limit", limit, *cursor, "--json")
        assert names(page)
        seen += names(page)
        if not page.data["next_cursor"]:
            break
        cursor = "--cursor", page.data["next_cursor"]
    assert len(seen) == 5
    assert seen == names(cli(*query, "--json"))
    assert cli(*query, "--cursor", "nonsense", "--json").error == "cursor_invalid"


def test_a_checkout_still_means_itself(cli, lab, team, monkeypatch):
    monkeypatch.chdir(lab.root)
    assert [item["id"] for item in cli("list", "--json").ok().data["items"]] == ["a", "both"]
    assert cli("show", "team/b", "--text").ok().out.endswith("Write a letter.\n")


def test_from_takes_a_name_unless_a_folder_could_be_meant(cli, lab, team, tmp_path, monkeypatch):
    cli("install", "both", "--from", "team", *HOST).ok()
    cli("install", "a", *HOST).ok()
    cli("update", "--from", "team", "--json").ok()
    monkeypatch.chdir(tmp_path)
    assert cli("list", "--from", "lab", "--json").data["choices"] == ["./lab", str(lab.site)]


@pytest.mark.parametrize("words", [["a"], ["skill", "a"], ["lab/a"], ["skills", "lab/a"]])
def test_show_needs_no_kind(cli, team, words):
    assert cli("show", *words).ok().out.startswith("skill lab/a\n")


def test_show_prints_verified_text(cli, lab):
    files = {"scripts/run.sh": "echo \x1b[31m\r\n", "logo.bin": b"\xff\x00"}
    skill = lab.skill("a", "你好\n", version="1.1.0", files=files)
    lab.build()
    for source in ((), ("--from", lab.root)):
        assert cli("show", "a", "--text", *source).ok().out == skill.read_text()
        assert cli("show", "a", "--text", "scripts/run.sh", *source).out == "echo \\x1b[31m\n"
    assert cli("show", "--text", "a").ok().out == skill.read_text()
    assert cli("show", "a", "--text", "logo.bin", "--json").error == "invalid_input"
    assert cli("show", "a", "--text", "../x", "--json").error == "not_found"
    (lab.site / lab.record("a")["documents"][0]["url"]).write_text("Forged.\n")
    assert cli("show", "a", "--text", "--json").found[0][0] == "verify.file-changed"


@pytest.mark.parametrize("command", [("show", "both", "--json"), ("install", "both", *HOST)])
def test_a_name_in_two_catalogs_is_never_guessed(cli, team, command):
    result = cli(*command)
    assert result.error == "missing_context"
    assert result.data["choices"] == ["lab/both", "team/both"]


def test_one_install_takes_skills_from_several_catalogs(cli, team, home):
    assert cli("install", "lab/both", "team/both", *HOST).error == "invalid_input"
    assert cli("install", "--all", *HOST).data["choices"] == ["lab", "team"]
    assert cli("install", "lab/a", "--from", "team", *HOST).error == "invalid_input"
    cli("install", "a@1.0.0", "b", "team/both", *HOST).ok()
    assert placed(home, "both").endswith("From the team.\n")
    assert len(cli("status", "--json").ok().data["items"]) == 3


@pytest.mark.parametrize("scope", ["user", "project"])
def test_an_installed_skill_never_changes_catalog(cli, team, home, scope):
    options = (*HOST, "--scope", scope)
    cli("install", "team/both", *options).ok()
    cli("install", "both", *options).ok()
    assert cli("install", "lab/both", *options, "--force").error
    assert placed(home if scope == "user" else Path.cwd(), "both").endswith("From the team.\n")


def test_a_collection_is_found_like_a_skill(cli, team):
    groups = "schema_version: 1\ncollections:\n  - {id: set, title: Set, members: [b, sql]}\n"
    team.write("catalog/collections.yaml", groups)
    team.build()
    assert "team/@set" in cli("list", "collections").ok().out
    assert names(cli("list", "--collection", "set", "--json")) == ["team/b", "team/sql"]
    assert cli("show", "team/@set").ok().out == cli("show", "@set").ok().out
    cli("install", "@set", *HOST).ok()
    assert [item["name"] for item in cli("status", "--json").data["items"]] == ["b", "sql"]


def test_a_catalog_that_is_down_hides_no_other_and_settles_no_name(cli, lab, team):
    shutil.rmtree(lab.site)
    assert names(cli("search", "sql", "--json")) == ["team/sql"]
    assert "the catalog `lab` is left out" in cli("list").ok().err
    assert cli("list", "--json").data["catalogs"][0]["error"]["code"] == "not_found"
    cli("install", "b", *HOST).ok()
    assert cli("install", "both", *HOST).data["choices"] == ["team/both", "lab/both"]
    cli("install", "team/both", *HOST).ok()


def test_a_site_that_hangs_does_not_hold_up_the_others(cli, lab, team, monkeypatch):
    monkeypatch.setattr(limits, "SLOW_CATALOG_SECONDS", 0.1)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        address = f"http://127.0.0.1:{silent.getsockname()[1]}/"
        file = environment.catalogs_file()
        file.write_text(file.read_text().replace(in_json(lab.site), address))
        result = cli("search", "sql", "--json")
    assert names(result) == ["team/sql"]
    assert result.data["catalogs"][0]["error"]["hint"] == "to wait longer for it, add --from lab"


@pytest.mark.parametrize("command", ["update", "outdated"])
def test_from_an_added_catalog_leaves_the_skills_of_others_alone(cli, lab, team, command):
    cli("install", "team/both", *HOST).ok()
    assert cli(command, "--from", "lab", "--json").ok().data["items"] == []
    assert cli(command, "both", "--from", "lab", "--json").error == "skillchop.other_catalog"
    cli("install", "lab/both", "--host", "kiro", "--yes").ok()
    lab.skill("both", "Newer.\n", version="1.1.0")
    lab.build()
    consent = ["--yes"] * (command == "update")
    [item] = cli(command, "--from", "lab", *consent, "--json").ok().data["items"]
    assert item["host"] == "kiro"


@pytest.mark.parametrize("source", [(), ("--from", "lab")])
def test_sync_and_audit_find_the_added_folders_that_a_lock_file_cannot_name(cli, team, source):
    cli("install", "a", "b", "--scope", "project", *HOST).ok()
    shutil.rmtree(".claude")
    cli("sync", *source, "--yes").ok()
    assert [len(item["paths"]) for item in cli("audit", "--json").ok().data["items"]] == [1, 1]


def test_a_mistyped_name_gets_a_hint(cli, lab):
    assert "did you mean `lab`?" in cli("list", "--from", "labs").err
    assert "did you mean `lab`?" in cli("install", "a", "--from", "labs", "--host", "kiro").err
    assert "without its catalog: a" in cli("uninstall", "lab/a").err


def test_a_catalog_given_in_place_of_a_skill_gets_a_hint(cli, team, serve):
    address = serve(team.site)
    assert f"--from {address}" in cli("install", address).err
    assert "`skillchop list --from lab`" in cli("install", "lab", "--host", "kiro").err


@pytest.mark.parametrize(("typed", "offered"), [("b", ["b", "both"]), ("lab/b", ["lab/both"])])
def test_a_shell_completes_the_names_that_catalogs_offer(team, typed, offered):
    completer = ShellComplete(skillchop, {}, "skillchop", "_SKILLCHOP_COMPLETE")
    assert [item.value for item in completer.get_completions(["install"], typed)] == offered


def test_dir_selects_an_installed_copy_as_host_does(cli, lab, home):
    cli("install", "a", "--dir", home / "mine", *HOST).ok()
    [item] = cli("status", "--dir", home / "mine", "--json").ok().data["items"]
    assert item["path"] == str(home / "mine/a")
    cli("uninstall", "a", "--dir", home / "mine", "--yes").ok()
    assert not (home / "mine/a").exists()
    assert placed(home, "a")


def test_check_covers_added_catalogs_and_prefers_the_installed_tool(cli, lab, team):
    def listed():
        return [tool["tool_id"] for tool in cli("check", "--json").ok().data["tools"]]

    lab.tool("count")
    lab.build()
    assert listed() == ["lab/count"]
    for typed in ("count", "lab/count"):
        assert cli("check", typed, "--json").ok().data["tool_id"] == "count"
    cli("install", "a", *HOST).ok()
    assert listed() == ["count"]
    shutil.rmtree(lab.site)
    shutil.rmtree(team.site)
    assert listed() == ["count"]
    cli("check", "count").ok()


def test_a_folder_that_cannot_be_read_is_down_too(cli, lab, team):
    root = lab.site / "api/v1/index.sigstore.json"
    root.unlink()
    root.symlink_to(root.name)
    assert names(cli("search", "sql", "--json")) == ["team/sql"]


def test_a_forged_catalog_is_an_error_beside_the_others_results(cli, lab, team):
    shutil.rmtree(lab.site)
    shutil.copytree(team.site, lab.site)
    result = cli("search", "sql", "--json")
    assert (result.json["status"], result.found[0][0]) == ("partial", "verify.signer")
    assert [item["catalog"] for item in result.data["items"]] == ["team"]


@pytest.mark.parametrize("is_released", [True, False])
def test_diff_compares_the_installed_version_with_the_offered(cli, lab, is_released):
    def publish():
        if is_released:
            lab.commit()
            lab.run("release", "--yes").ok()
            lab.commit()
        lab.build()

    publish()
    cli("install", "a", *HOST).ok()
    lab.skill("a", "Tune fast.\n", version="1.1.0")
    publish()
    for source in ((), ("--from", lab.site)):
        data = cli("diff", "a", *source, "--json").ok().data
        assert (data["from"][:5], data["to"][:5]) == ("1.0.0", "1.1.0")
        assert data["files_changed"] == ["SKILL.md"]
        assert data["files_removed"] == data["files_added"] == []
        assert "-Tune slow sql queries.\n+Tune fast." in data["diffs"]["SKILL.md"]


@pytest.fixture
def host(tmp_path):
    """Serve `tmp_path`, of which /lab/ needs the token. Keep each request's path and header."""
    requests = []

    class Handler(SimpleHTTPRequestHandler):
        def do_GET(self):
            requests.append((self.path, self.headers["Authorization"]))
            if self.path.startswith("/lab/") and requests[-1][1] != f"Bearer {TOKEN}":
                self.send_error(401)
                return
            self.directory = str(tmp_path)
            super().do_GET()

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", requests
        server.shutdown()


def test_a_token_goes_to_its_catalog_alone_and_is_never_kept(cli, lab, team, host, monkeypatch):
    origin, requests = host
    monkeypatch.setenv("LAB_TOKEN", TOKEN)
    for name in ("lab", "team"):
        cli("catalog", "remove", name).ok()
    assert TOKEN not in lab.add(f"{origin}/lab/dist/site", "--token-env", TOKEN).out
    lab.add(f"{origin}/lab/dist/site", "--token-env", "LAB_TOKEN").ok()
    team.add(f"{origin}/team/dist/site").ok()
    commands = [
        ("install", "a", "b", "--scope", "project", *HOST),
        ("update", "--yes"),
        ("sync", "--yes"),
        ("search", "sql"),
        ("catalog", "list"),
    ]
    for command in commands:
        if command[0] == "sync":
            shutil.rmtree(".claude/skills/a")
        result = cli(*command, "--verbose").ok()
        assert TOKEN not in result.out + result.err
    sent = {(path.split("/")[1], header) for path, header in requests}
    assert sent == {("lab", f"Bearer {TOKEN}"), ("team", None)}
    assert "LAB_TOKEN" not in environment.for_child_process()
    folders = environment.config_folder(), environment.data_folder(), Path.cwd()
    files = [path for folder in folders for path in folder.rglob("*") if path.is_file()]
    assert environment.catalogs_file() in files
    assert not any(TOKEN.encode() in path.read_bytes() for path in files)
    monkeypatch.delenv("LAB_TOKEN")
    assert "set LAB_TOKEN" in cli("search", "sql").ok().err


@pytest.mark.only_on("posix")
def test_at_a_terminal_install_offers_skills_and_hosts_to_tick(cli, team, home, monkeypatch):
    from prompt_toolkit.application import create_app_session
    from prompt_toolkit.input import create_pipe_input

    from skillchop.cli.terminal import Terminal

    monkeypatch.setattr(Terminal, "interactive", True)
    (home / ".claude").mkdir()
    with create_pipe_input() as keys, create_app_session(input=keys):
        keys.send_text("sql queries\r" + "lab/ \r" + "\r")
        cli("install", "--yes").ok()
    assert [path.name for path in (home / ".claude/skills").iterdir()] == ["a"]


def test_the_chooser_and_the_plan_share_one_question_about_trust(cli, lab, home, monkeypatch):
    from skillchop.cli.terminal import Terminal

    questions = []
    cli("trust", "remove", lab.signer).ok()
    monkeypatch.setattr(Terminal, "interactive", True)
    monkeypatch.setattr(Terminal, "confirm", lambda _, question: not questions.append(question))
    monkeypatch.setattr("skillchop.cli.skills.browse.choose_skills", lambda terminal, search: ["a"])
    cli("install", "--from", lab.site, "--host", "claude-code", "--yes").ok()
    assert questions == ["Trust this signer from now on?"]
    assert lab.signer in cli("trust", "list").out
