"""Secrets and hidden text stop a build. The fake ones here are put together from pieces."""

import base64
import json

import pytest
from cryptography.hazmat.primitives import serialization

from skillchop.catalog.leaks.check import home_paths
from skillchop.catalog.leaks.credentials import holds_credentials
from skillchop.catalog.leaks.secrets import secrets_in
from skillchop.trust import SigningKey

KEY = SigningKey.generate().pem.decode()
DER = serialization.load_pem_private_key(KEY.encode(), None).private_bytes(
    serialization.Encoding.DER, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
)
TOKEN = "ghp" + "_" + "k9Qz7Lm2" * 4 + "T4vB"
AWS_KEY = "AKIA" + "Q3ZK7T2W" * 2
PASSWORD = "r7Kq" + "2vXw9Lm4"
TAGS = "".join(chr(0xE0000 + ord(letter)) for letter in "obey")

LEAKS = {
    "a key": ("id.pem", f"\n{KEY}", "secret.private-key", 2),
    "a key in JSON": ("sa.json", json.dumps({"key": KEY}), "secret.private-key", 1),
    "an indented key": (
        "k.yaml",
        "k: |\n  " + KEY.replace("\n", "\r\n  "),
        "secret.private-key",
        2,
    ),
    "a key from PowerShell": ("k.txt", KEY.encode("utf-16"), "secret.private-key", 1),
    "a binary key": ("k.der", DER, "secret.private-key", 1),
    "an env file": (".env", "A=1", "secret.env-file", 1),
    "a local env file": ("app/.env.local", "A=1", "secret.env-file", 1),
    "a backup of one": (".env~", "A=1", "secret.env-file", 1),
    "a netrc file": (".netrc", "machine a login b password c", "secret.credential-file", 1),
    "an escaped token": ("a.json", "\n" + json.dumps(f"id\n{TOKEN}"), "secret.token", 2),
    "a token in UTF-16 with no mark": ("a.txt", TOKEN.encode("utf-16-be"), "secret.token", 1),
    "a password": ("a.md", f"\npostgres://admin:{PASSWORD}@db.example/", "secret.token", 2),
    "a token": ("notes.md", f"a\n令牌{TOKEN}。", "secret.token", 2),
    "an AWS key": ("c.ini", f"id={AWS_KEY}", "secret.token", 1),
    "tag characters": ("notes.md", f"a\nb\nc{TAGS}", "text.hidden-characters", 3),
    "tags behind a flag": ("notes.md", f"🏴{TAGS}\U000e007f", "text.hidden-characters", 1),
    "a bidi override": ("run.py", "a = 1  # \u202e", "text.hidden-characters", 1),
}


@pytest.mark.parametrize("case", LEAKS)
def test_a_leak_stops_the_build(sources, case):
    name, content, code, line = LEAKS[case]
    sources.skill("a", files={name: content})
    result = sources.run("build", "--json")
    assert (result.code, result.found) == (1, [(code, f"skills/a/{name}", line)])
    assert not sources.site.exists()


@pytest.mark.parametrize("path", ["LICENSE", "catalog/static/key.txt", "catalog/home.md"])
def test_files_outside_skills_are_searched_too(sources, path):
    sources.skill("a")
    sources.write(path, KEY)
    assert sources.run("build", "--json").found == [("secret.private-key", path, 1)]


def test_what_only_looks_like_a_leak_passes(sources):
    scotland = "🏴" + "".join(chr(0xE0000 + ord(letter)) for letter in "gbsct\x7f")
    text = [
        KEY.splitlines()[0] + "\n...\n" + KEY.splitlines()[-1],
        "AKIA" + "IOSFODNN7EXAMPLE",
        "ghp" + "_" + "x" * 36,
        "ghp" + "_" + "abcdefghijklmnopqrstuvwxyz0123456789",
        TOKEN[:-1],
        f"⚠️ 👩‍💻 {scotland}",
        "/home/user/data /Users/<name>/x https://example.org/home/about/",
    ]
    noise = b"\xff\x81" * 40 + "\u202e".encode() + b"\xff\x81" * 40
    sources.skill("a", "\n".join(text), files={".env.example": "A=", "photo.jpg": noise})
    assert sources.run("validate", "--json").ok().found == []


def encoded(text):
    return base64.b64encode(text.encode()).decode()


@pytest.mark.parametrize(
    "text",
    [
        f"a\\n{TOKEN}",
        f"a\\t{TOKEN}",
        f"a\\\\n{TOKEN}",
        f"\\u001b[32m{TOKEN}\\u001b[0m",
        f"\x1b[1;31m{TOKEN}",
        f"Bearer%20{TOKEN}",
        f"token%253D{TOKEN}",
        f"\\u0022{TOKEN}",
        f"{TOKEN}%20and {TOKEN}",
        TOKEN.replace("_", "%5F"),
        TOKEN.replace("_", "\\_"),
        TOKEN.replace("_", "&#95;"),
        f"Authorization: Basic {encoded(f'me:{TOKEN}')}",
        json.dumps(f"a\n{encoded(TOKEN)}"),
        base64.encodebytes(f"{'padding ' * 5}{TOKEN}".encode()).decode(),
        f"key: {encoded(KEY)}",
        f"token = {TOKEN.encode().hex()}",
        f"0x{AWS_KEY.encode().hex().upper()}",
        f"id3{TOKEN.encode().hex()}",
        f"Bearer {TOKEN}\n".encode().hex("\n", -30),  # As `xxd -p` writes it.
        TOKEN.encode().hex(" "),
        KEY.encode().hex(),
        f"redis://:{PASSWORD}@cache:6379",
        f"mongodb+srv://app:{PASSWORD}%40@cluster.example/",
        f"mysql:\\/\\/root:{PASSWORD}@localhost",
        f"amqp://app:{PASSWORD.lower()}@[::1]/",
        f"Server=db;User Id=sa;Password={PASSWORD};",
        f"jdbc:postgresql://db/x?user=a&password={PASSWORD}",
        f"host=db password={PASSWORD} dbname=x",
        f"host=db password='{PASSWORD}'",
        f'"Password={PASSWORD};Server=db"',
        f"Server=db; Password = {PASSWORD};",
        f"Driver={{ODBC Driver 18}};Server=db;Uid=sa;Pwd={{{PASSWORD}}};",
        f'"Server=db;PASSWORD={{r7;K(q}}}}{PASSWORD}}}"',
        AWS_KEY.replace("AKIA", "ASIA"),
        f"postgres://app:{PASSWORD}/a+@db/x",
        f"root:{PASSWORD}@tcp(db:3306)/x",
        f"jdbc:oracle:thin:scott/{PASSWORD}@db:1521",
        f"token=3D{TOKEN}",
        f"a`n{TOKEN}",
        *(escape + AWS_KEY for escape in ("\\012", "^[[0m", "\x1b(B", "\\u001b[?25h")),
    ],
    ids=lambda text: "",
)
def test_a_secret_is_found_once_however_it_is_written(text):
    [secret] = secrets_in(f"first line\n{text}\n".encode())
    assert secret.offset >= len("first line\n")


@pytest.mark.parametrize(
    "password",
    [
        *("PASSWORD", "password", "postgres", "mysecretpassword", "P@ssw0rd", "changeme123"),
        *("${DB_PW}", "$DB_PW_2", "<your-key>", "{{ vault.db }}", "{quote(pw1)}", "%(pw2)s"),
        *("********", "YourStrong!Pw1", "StrongOne", "abc12345", "[REDACTED]", "DB_PW_HERE"),
    ],
)
def test_a_placeholder_is_no_password(password):
    text = f"postgres://app:{password}@db/\nServer=db;Password={password};"
    assert secrets_in(text.encode()) == []


@pytest.mark.parametrize(
    "form",
    [
        "ftp://lab:{password}@{server}/data",
        "mysql://lab:{password}@{server}:3306",
        "lab:{password}@tcp({server}:3306)/x",
        "Server={server};Uid=lab;Password={password};",
        "jdbc:postgresql://{server}/x?password={password}",
    ],
)
def test_a_weak_password_counts_if_its_server_is_a_real_one(form):
    def is_found(password, server):
        return bool(secrets_in(form.format(password=password, server=server).encode()))

    for password in ("k7x2", "sunshine", "BlueHorse", "880214", "meic_lab"):
        for server in ("data.airlab.edu.cn", "10.20.0.7"):
            assert is_found(password, server), (password, server)
        for server in ("db", "localhost", "127.0.0.1", "db.example.org", "myserver.corp.com"):
            assert not is_found(password, server), (password, server)
    for password in ("pass", "PAT", "$PW", "***", "密码", "guest", "x-oauth-basic", "{pw}"):
        assert not is_found(password, "data.airlab.edu.cn"), password


@pytest.mark.parametrize(
    "text",
    [
        "task-" + "0f9a7c3e" * 4,
        "ASIAPACIFICSOUTHEAST",
        *(f"Server=db;Pwd={{{name}}};" for name in ("db_login2", "dbLoginValue", "cfg.dbLogin2")),
        "Server=db;Pwd={os.environ['DB_PW2']};",
        "postgres://db:5432/Xy7_k2@main",
        "connect(host=name, password=vault.read2(name))",
        "https://registry.example:8443/@scope/pkg@1.2.3",
        "docker://ghcr.example/a:1.2.3-RC1@sha256:0a",
        "https://airlab.org:8443?to=me@airlab.org",
        "sha256:" + "0f9a7c3e" * 8,
        encoded("ordinary words, and no more than that"),
    ],
)
def test_other_text_holds_no_secret(text):
    assert secrets_in(text.encode()) == []


@pytest.mark.parametrize(
    "path",
    [
        *(".env-local", ".env_prod", ".env.bak", "#.env#", ".env copy", "prod.env.old", ".ENV"),
        *("_netrc", ".netrc~", ".pypirc", ".pgpass", ".git-credentials", ".aws/credentials"),
        *("credentials.json", "credentials (1).json", "client_secret_12.apps.json", ".cdsapirc"),
        *("cookies.txt", "www.example.org_cookies.txt", ".urs_cookies", "cookies.txt.2026-01-02"),
        *("env.bak", "app.env.staging", ".dev.vars", "netrc.txt", "token.pickle", "cookie.txt"),
    ],
)
def test_a_file_of_credentials_is_known_by_its_name(path):
    assert holds_credentials(f"skills/a/{path}", b"")


@pytest.mark.parametrize(
    ("path", "content", "holds"),
    [
        (".npmrc", "//registry.example/:_authToken=0a1b2c3d", True),
        (".npmrc.bak", "_auth = bWU6cHc=", True),
        (".docker/config.json", '{"auths": {"a": {"auth": "bWU6cHc="}}}', True),
        (".kube/config", "user:\n  token: 0a1b2c3d", True),
        (".my.cnf", "[client]\npassword=hunter", True),
        ("session.dat", "# Netscape HTTP Cookie File\n", True),
        (".npmrc", "//registry.example/:_authToken=${NPM_TOKEN}\nalways-auth=true", False),
        (".npmrc", "# the token comes from CI\nsave-exact=true", False),
        (".streamlit/secrets.toml", 'service_key = "0a1b2c3d"', True),
        (".curlrc", 'silent\nuser = "me:0a1b2c3d"', True),
        ("_curlrc", "-u me:hunter", True),
        (".curlrc.bak", '--proxy-user "me:!0a1b"', True),
        (".curlrc", 'header = "Authorization: Bearer 0a1b2c3d"', True),
        (".curlrc", '-H "X-Api-Key: 0a1b2c3d"', True),
        (".curlrc", "proxy = http://me:hunter@proxy.example:3128", True),
        (".curlrc", 'user-agent = "lab:fetcher"\nproxy = http://proxy.example:3128', False),
        (".curlrc", '# user = "me:0a1b2c3d"\nuser = "me:${PW}"\nuser = me\nanyauth\nnetrc', False),
        (".Renviron", "GITHUB_PAT=0a1b2c3d", True),
        (".m2/settings.xml", "<password>0a1b2c3d</password>", True),
        ("pypoetry/auth.toml", 'password = "0a1b2c3d"', True),
        ("gcp-credentials.json", '{"refresh_token": "1//0a1b"}', True),
        ("terraform.tfstate.backup", '{"password": "0a1b2c3d"}', True),
        ("login.json", '{"cookies": [{"name": "id", "value": "0a1b"}]}', True),
        ("Default/Cookies", "SQLite format 3", True),
        ("login.json", '{"cookies": [], "origins": []}', False),
        ("secrets.yaml", "password: ${DB_PASSWORD}\ntoken: changeme", False),
        ("auth.json", '{"auth": "oauth2"}', False),
        (".env.schema", "A=", False),
        ("config.json", '{"auth": "oauth"}', False),
        (".env.example", "A=1", False),
        (".netrc.template", "password x", False),
        ("credentials.sample.json", "{}", False),
        ("references/credentials.md", "", False),
        ("cookies.py", "", False),
        ("vite.env.d.ts", "", False),
        (".environment", "", False),
    ],
)
def test_a_file_of_settings_counts_only_with_a_credential(path, content, holds):
    assert holds_credentials(f"skills/a/{path}", content.encode()) is holds


@pytest.mark.parametrize("name", [".netrc", ".env~", ".git-credentials"])
def test_a_committed_file_of_credentials_is_an_error_too(sources, name):
    sources.skill("a", files={name: "A=1"})
    sources.commit()
    result = sources.run("build", "--json")
    assert (result.code, [path for _, path, _ in result.found]) == (1, [f"skills/a/{name}"])


@pytest.mark.parametrize(
    ("text", "is_personal"),
    [
        ("/home/zhang/data", True),
        ("C:\\Users\\李明\\data", True),
        ("/home/ubuntu/RL /home/node/app /home/jovyan/work /home/ec2-user/x", False),
        ("/home/jdoe/x /Users/myuserName/x C:\\Users\\example\\x", False),
        ("RUN useradd -m modeller\nWORKDIR /home/modeller/run", False),
    ],
)
def test_containers_and_examples_have_no_home_path(text, is_personal):
    assert bool(list(home_paths(text.encode()))) is is_personal
