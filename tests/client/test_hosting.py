"""Sites as hosts serve them: behind a login or a CDN, on S3, over a line that drops."""

import shutil
import threading
import urllib.request
from base64 import b64encode
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from skillchop.client.http.pool import proxy_for
from skillchop.fs.environment import for_child_process
from skillchop.model.layout import SIGNED_ROOT
from support import tree

SECRET = "open" + "-sesame"
LOGIN = "Basic " + b64encode(f"me:{SECRET}".encode()).decode()
ACCESS = ["--header-env", "CF-Access-Client-Id=ID", "--header-env", "CF-Access-Client-Secret=KEY"]


@pytest.fixture
def host(sources):
    """Serve the built site. `answer` may give another status, headers and body for a request."""
    sources.skill("a", "Old.")
    sources.create_key()
    sources.build()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.file = self.path[1:].partition("?")[0]
            server.requests.append(self)
            file = sources.site / self.file
            usual = (200, {}, file.read_bytes()) if file.is_file() else (server.missing, {}, b"")
            status, headers, body = server.answer(self) or usual
            self.send_response_only(status)
            for name, value in ({"Content-Length": len(body)} | headers).items():
                if value is not None:
                    self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.missing, server.answer = [], 404, lambda request: None
        server.url = f"http://127.0.0.1:{server.server_port}/"
        trust = "--signer", sources.signer, "--json"
        server.add = lambda *more: sources.cli("catalog", "add", "lab", server.url, *trust, *more)
        server.install = lambda: sources.cli(
            "install", "a", "--from", server.url, *trust, "--host", "claude-code", "--yes"
        )
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        yield server
        server.shutdown()


def basic(request):
    if request.headers["Authorization"] != LOGIN:
        return 401, {"WWW-Authenticate": 'Basic realm="lab"'}, b""
    return None


def cloudflare(request):
    sent = request.headers["CF-Access-Client-Id"], request.headers["CF-Access-Client-Secret"]
    if sent != ("me.access", SECRET):
        return 302, {"Location": "http://127.0.0.1:1/cdn-cgi/access/login/lab?kid=1"}, b""
    return None


@pytest.mark.parametrize(
    ("netrc", "hint"),
    [
        ("", "machine 127.0.0.1 login NAME"),
        (f"default login me password {SECRET}", "machine 127.0.0.1 login NAME"),
        (f"machine example.org login me password {SECRET}", "machine 127.0.0.1 login NAME"),
        ("machine 127.0.0.1 login me password wrong", "check the login and password"),
        (f"machine 127.0.0.1 login me password two {SECRET}", "check the login and password"),
        (f"machine 127.0.0.1 login me password \udcff{SECRET}", "the encoding UTF-8"),
    ],
)
def test_a_login_that_is_missing_or_wrong_gets_its_own_hint(host, home, netrc, hint):
    host.answer = basic
    (home / ".netrc").write_text(netrc, errors="surrogateescape")
    result = host.add("--verbose")
    assert hint in result.hint
    assert SECRET not in result.out + result.err
    assert len(host.requests) == 1 + hint.startswith("check")


@pytest.mark.parametrize(
    "netrc",
    [
        "\ufeffmachine 127.0.0.1\r\nlogin me\r\npassword SECRET\r\n",
        "# Work\n\n# the old machine 127.0.0.1\nmachine 127.0.0.1 login me password SECRET # new",
        "machine a login b password #c port 22\nmachine 127.0.0.1 login me password SECRET",
        'machine a password "machine 127.0.0.1" machine 127.0.0.1 user me password "SECRET"',
        "macdef init\nmachine 127.0.0.1\n\nmachine 127.0.0.1 login me password SECRET",
        "machine 127.0.0.1 login me password SECRET\ndefault login anonymous password none",
    ],
)
def test_a_netrc_that_other_programs_share(host, home, netrc):
    host.answer = basic
    (home / ".netrc").write_bytes(netrc.replace("SECRET", SECRET).encode())
    host.add().ok()


@pytest.mark.parametrize("name", [".netrc", "_netrc", "elsewhere"])
def test_a_login_goes_only_to_a_site_that_asks(host, home, monkeypatch, name):
    (home / name).write_text(f"machine 127.0.0.1\n  login me\n  password {SECRET}\n")
    if name == "elsewhere":
        monkeypatch.setenv("NETRC", str(home / name))
    host.add().ok()
    assert not any(request.headers["Authorization"] for request in host.requests)
    host.requests.clear()
    host.answer = basic
    host.install().ok()
    assert [request.headers["Authorization"] for request in host.requests].count(None) == 1


@pytest.mark.parametrize(
    ("status", "headers", "hint"),
    [
        (401, {}, "SKILLCHOP_TOKEN"),
        (401, {"WWW-Authenticate": 'Bearer realm="a, Basic b"'}, "SKILLCHOP_TOKEN"),
        (401, {"WWW-Authenticate": 'Negotiate, BASIC realm="a", charset="UTF-8"'}, ".netrc"),
        (401, {"WWW-Authenticate": 'Cloudflare-Access resource_metadata="a"'}, "CF-Access"),
        (403, {"CF-Access-Domain": "example.org"}, "CF-Access"),
    ],
)
def test_the_hint_follows_the_challenge(host, status, headers, hint):
    host.answer = lambda request: (status, headers, b"")
    assert hint in host.add().hint


def test_headers_come_from_the_environment_under_a_tokens_rules(host, cli, home, monkeypatch):
    host.answer = cloudflare
    assert "--header-env CF-Access-Client-Id=VARIABLE" in host.add().hint
    monkeypatch.setenv("ID", "me.access")
    monkeypatch.setenv("KEY", SECRET)
    added = host.add(*ACCESS, "--verbose").ok()
    host.add().ok()
    host.install().ok()
    assert "CF-Access-Client-Secret in $KEY" in cli("catalog", "list").out
    assert SECRET not in added.out + added.err
    assert not any(SECRET.encode() in data for data in tree(home).values())
    assert {"ID", "KEY"}.isdisjoint(for_child_process())
    cli("list", "--from", f"{host.url}other/")
    assert host.requests[-1].headers["CF-Access-Client-Secret"] is None
    monkeypatch.setenv("KEY", "expired")
    assert "the token in ID and KEY is still valid" in host.install().hint
    monkeypatch.setenv("KEY", f"{SECRET}\nHost: other")
    assert "KEY holds a character" in host.install().json["error"]["message"]
    monkeypatch.delenv("KEY")
    assert "set KEY" in host.install().hint


@pytest.mark.parametrize(
    "typed",
    [
        [SECRET],
        [f"X-Key={SECRET}"],
        [f"X-Key: {SECRET}"],
        ["X-Key=UNSET"],
        ["=KEY"],
        ["X-Key=SKILLCHOP_SIGNING_KEY"],
        ["Host=KEY"],
        ["X-Key=KEY", "--header-env", "x-key=KEY"],
        ["Authorization=KEY", "--token-env", "KEY"],
    ],
)
def test_a_header_that_cannot_be_used_is_refused_and_not_repeated(host, monkeypatch, typed):
    monkeypatch.setenv("KEY", SECRET)
    monkeypatch.setenv("SKILLCHOP_SIGNING_KEY", SECRET)
    result = host.add("--header-env", *typed)
    assert (result.error, host.requests) == ("invalid_input", [])
    assert SECRET not in result.out + result.err


@pytest.mark.parametrize("option", [["--header-env", "X-Key=KEY"], ["--token-env", "KEY"]])
def test_only_a_site_takes_a_token(host, sources, cli, monkeypatch, option):
    monkeypatch.setenv("KEY", SECRET)
    for address in (sources.site, sources.root, f"{host.url}skills.git"):
        assert "needs no token" in cli("catalog", "add", "lab", address, *option).err
    assert host.requests == []


@pytest.fixture
def old_root(host, sources):
    """The root of a site whose files another build has replaced."""
    old = (sources.site / SIGNED_ROOT).read_bytes()
    sources.skill("a", "New.")
    shutil.rmtree(sources.site)
    sources.release("a")
    sources.build()
    return 200, {}, old


@pytest.mark.parametrize("missing", [403, 404])
def test_a_file_that_is_gone_leads_to_a_fresh_root(host, old_root, home, missing):
    host.missing = missing
    host.answer = lambda request: request.path == f"/{SIGNED_ROOT}" and old_root
    host.install().ok()
    assert "New." in (home / ".claude/skills/a/SKILL.md").read_text()


@pytest.mark.parametrize(("missing", "has_pin"), [(403, False), (404, False), (404, True)])
def test_a_cdn_that_ignores_the_query_is_named_as_a_cause(host, old_root, missing, has_pin):
    if has_pin:
        host.add().ok()
    host.missing = missing
    host.answer = lambda request: request.file == SIGNED_ROOT and old_root
    result = host.install()
    assert "may be behind: wait" in result.out
    assert "past any cache" not in result.out + result.err
    assert ("access is forbidden" in result.out) == (missing == 403)


@pytest.mark.parametrize("part", ["bundles/", "api/v1/pages/", SIGNED_ROOT])
@pytest.mark.parametrize("cuts", [2, 3])
def test_a_file_that_is_cut_off_without_a_length_is_tried_again(host, sources, part, cuts):
    def answer(request):
        data = (sources.site / request.file).read_bytes()
        times = sum(earlier.file == request.file for earlier in host.requests)
        if request.file.startswith(part) and times <= cuts:
            data = data[: len(data) // 2]
        return 200, {"Content-Length": None}, data

    host.answer = answer
    result = host.install()
    assert (result.code == 0, "cut off" in result.out) == (cuts == 2, cuts == 3)


@pytest.mark.parametrize(
    ("host_name", "direct"), [("a.corp.example", True), ("wiki:8443", True), ("example.org", False)]
)
def test_the_systems_proxy_comes_with_its_exceptions(monkeypatch, host_name, direct):
    """The standard library's rule for macOS gets the settings that the system would give it."""
    settings = {"exclude_simple": True, "exceptions": ["*.corp.example"]}
    proxy = "http://127.0.0.1:9"
    monkeypatch.setattr("skillchop.client.http.pool.getproxies", lambda: {"https": proxy})
    monkeypatch.setattr(
        "skillchop.client.http.pool.proxy_bypass",
        lambda name: urllib.request._proxy_bypass_macosx_sysconf(name, settings),
    )
    assert proxy_for(f"https://{host_name}/") == (None if direct else proxy)
    monkeypatch.setenv("HTTPS_PROXY", proxy)
    assert proxy_for(f"https://{host_name}/") == proxy
