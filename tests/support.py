"""Write a catalog's sources, and read what a command printed."""

import json
import os
import re
import subprocess
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import jsonschema_rs
import pytest

from git_server import require_git
from skillchop.formats import schemas

REPOSITORY = Path(__file__).parent.parent
FUZZ_ROUNDS = int(os.environ.get("FUZZ_ROUNDS", "400"))
# Absolute, because tests change the working folder, and on Windows the drive with it.
_CORPUS = os.environ.get("CORPUS") and os.path.abspath(os.environ["CORPUS"])


def real_repository(name):
    """The copy of a public repository in the folder `CORPUS`. Without one, the test is skipped.

    Among them are yctrrr/airmosaic-ai, whose tools and methods are `airmosaic-registry`,
    github/awesome-copilot and laolaoshiren/claude-code-skills-zh.
    """
    if not _CORPUS:
        pytest.skip("CORPUS names no folder of real repositories")
    return Path(_CORPUS, name)


@cache
def _axi_validator():
    """AXI's own schema, which lies among the real repositories."""
    schema = json.loads((real_repository("axi") / "axi.schema.json").read_bytes())
    return jsonschema_rs.validator_for(schema)


def assert_valid_axi(document):
    """Check a result, page, catalog or action against our schema and, with CORPUS, AXI's."""
    assert schemas.first_violation(document["kind"], document) is None, document
    if _CORPUS:
        _axi_validator().validate(document)


@dataclass
class Result:
    """What a command printed. An AXI result is checked at once, whether or not a test reads it."""

    code: int
    out: str
    err: str
    check_schema: bool = True

    def __post_init__(self):
        if self.out.startswith('{"spec_version"') and self.check_schema:
            assert_valid_axi(self.json)

    @property
    def json(self):
        return json.loads(self.out)

    @property
    def hint(self):
        return self.json["error"]["details"]["hint"]

    @property
    def data(self):
        return self.json["data"]

    @property
    def error(self):
        return self.json["error"]["code"]

    @property
    def found(self):
        """The code, path and line of each diagnostic."""
        return [(d["code"], d["path"], d["line"]) for d in self.data.get("diagnostics", [])]

    def ok(self):
        assert self.code == 0, self.out + self.err
        return self


@dataclass
class ReleasedProgram:
    """A released skillchop, as `make peers` installed it. Call it with a command's arguments."""

    version: str
    venv: Path

    def __call__(self, *arguments):
        command = [self.venv / "bin/skillchop", *map(str, arguments)]
        done = subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, encoding="utf-8"
        )
        assert "Traceback" not in done.stderr, done.stderr
        return Result(done.returncode, done.stdout, done.stderr, check_schema=False)


def set_home(monkeypatch, folder):
    """Give the user another home, on any system."""
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(folder))


def in_json(path):
    """A path as it stands in a JSON string, where Windows' backslashes are doubled."""
    return json.dumps(str(path))[1:-1]


def only_release(version):
    """Mark a test in which `old_cli` is this release alone, and not each in turn."""
    return pytest.mark.parametrize("old_cli", [version], indirect=True)


class Sources:
    """The one builder of catalogs. It writes sources, runs commands on them, and reads the site.

    The catalog is named after its folder, and its registry lists whatever is in `skills/`.
    """

    def __init__(self, root, cli):
        self.root = root
        self.site = root / "dist/site"
        self.cli = cli
        self.signer = None
        root.mkdir(parents=True, exist_ok=True)

    def write(self, path, content):
        file = self.root / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content if isinstance(content, bytes) else content.encode())
        return file

    def skill(
        self, name, body="Do the thing.\n", *, version=None, header="", requires=None, files=None
    ):
        """Write or rewrite a skill. `header` is more frontmatter."""
        if not (self.root / "catalog/skills.yaml").exists():
            self.write("catalog/skills.yaml", "schema_version: 1\nskills:\n  - skills/*/SKILL.md\n")
        header += f"metadata:\n  requires: {json.dumps(requires)}\n" if requires else ""
        header += f"version: {version}\n" if version else ""
        text = f"---\nname: {name}\ndescription: About {name}.\n{header}---\n{body}"
        for path, content in (files or {}).items():
            self.write(f"skills/{name}/{path}", content)
        return self.write(f"skills/{name}/SKILL.md", text)

    def plugin(self, name, files=None, **manifest):
        """Write or rewrite a plugin in `plugins/`. A dict among its `files` is written as JSON."""
        registry = self.root / "catalog/skills.yaml"
        text = registry.read_text() if registry.exists() else "schema_version: 1\n"
        if "plugins:" not in text:
            self.write("catalog/skills.yaml", f"{text}plugins:\n  - plugins/*\n")
        manifest = {"name": name, "description": f"About {name}.", **manifest}
        for path, content in {**(files or {}), ".claude-plugin/plugin.json": manifest}.items():
            content = json.dumps(content, indent=2) if isinstance(content, dict) else content
            self.write(f"plugins/{name}/{path}", content)
        return self.root / "plugins" / name

    def tool(self, name, *, script="print('{}')\n", writes=(), network=False, **fields):
        """Write an enabled tool without inputs, whose script lies in the skill `a`."""
        self.skill("a", files={f"{name}.py": script})
        effects = {"reads": [], "writes": writes, "network": network}
        self.contract(name, "a", f"{name}.py", **{"effects": effects} | fields)

    def contract(self, name, skill, script, **fields):
        """Write only a tool's contract. `script` is its path in the skill."""
        tool = {
            "schema_version": 1,
            "tool_id": name,
            "title": "A tool",
            "description": "Counts things.",
            "category": "test",
            "skill_id": skill,
            "owner_role": "tester",
            "implementation_status": "implemented",
            "registration_status": "registered",
            "entrypoint": {"kind": "python_script", "path": f"skills/{skill}/{script}"},
            "input_schema": {"type": "object"},
            "output_schema": {"type": "object"},
            "authentication": {"method": "none"},
            "effects": {"reads": [], "writes": [], "network": False},
            "documentation": f"skills/{skill}/SKILL.md",
            "execution": {"enabled": True, "adapter": name},
        }
        self.write(f"catalog/tools/{name}.yaml", json.dumps(tool | fields))

    def collections(self, members_by_id):
        """Write all collections anew."""
        listed = [{"id": key, "members": names} for key, names in members_by_id.items()]
        text = json.dumps({"schema_version": 1, "collections": listed})
        self.write("catalog/collections.yaml", text)

    def settings(self, text):
        """Write the settings anew. A choice of `publish` stays, unless `text` makes another."""
        file = self.root / "catalog/site.yaml"
        if file.exists() and "publish:" not in text:
            text += "".join(re.findall(r"(?m)^publish:.*\n", file.read_text("utf-8")))
        return self.write("catalog/site.yaml", f"schema_version: 1\n{text}")

    def run(self, *arguments):
        return self.cli(*arguments, "--root", self.root)

    def create_key(self):
        """Return the signer id, which is also `signer` from then on."""
        self.signer = self.run("key", "create", "--json").ok().data["signer"]
        return self.signer

    def build(self, *arguments):
        """Return the signer id."""
        return self.run("build", "--json", *arguments).ok().data["signer"]

    def publish(self, *arguments):
        """Build and verify, and return what `build` printed."""
        built = self.run("build", *arguments).ok()
        self.run("verify").ok()
        return built

    def maintain(self, *command):
        """Run a command that needs committed sources, and commit what it wrote."""
        self.commit()
        result = self.run(*command, "--yes", "--json").ok()
        self.commit()
        return result

    def release(self, *arguments):
        return self.maintain("release", *arguments)

    def review(self, name, *arguments, criteria="security"):
        """Sign with the user's reviewer's key, which is made if need be. Return the review."""
        self.run("key", "create", "--reviewer")
        command = "review", name, "--criteria", criteria, "--yes", "--json", *arguments
        return self.run(*command).ok().data["review"]

    def yank(self, target, *arguments, reason="It deletes files"):
        return self.maintain("yank", target, "--reason", reason, *arguments)

    def install(self, *arguments, host="claude-code"):
        """Install from the built site, as a user who was told the signer."""
        trust = "--from", self.site, "--signer", self.signer
        return self.cli("install", *arguments, *trust, "--host", host, "--yes").ok()

    def page(self, name, language="en"):
        return (self.site / language / "skills" / name / "index.html").read_text("utf-8")

    def bundle(self, name):
        """The file that the last build offers."""
        kind, _, identifier = name.rpartition(":")
        return self.site / self.record(identifier, kind or "skill")["bundle"]["url"]

    def record(self, identifier, kind="skill"):
        """As the last build published it."""
        [file] = (self.site / "api/v1/records" / kind).glob(f"{identifier}.????????????????.json")
        return json.loads(file.read_bytes())

    def git(self, *arguments):
        require_git()
        identity = ["-c", "user.name=Test", "-c", "user.email=test@example.org"]
        command = ["git", *identity, "-c", "init.defaultBranch=main", *map(str, arguments)]
        return subprocess.run(
            command, cwd=self.root, check=True, capture_output=True, text=True
        ).stdout

    def commit(self):
        if not (self.root / ".git").exists():
            self.git("init")
            with (self.root / ".git/config").open("a") as config:
                config.write("[user]\nname = Test\nemail = test@example.org\n")
            (self.root / ".git/info/exclude").write_text("/dist/\n")
        self.git("add", "-A")
        self.git("commit", "--allow-empty", "-m", "Change")
        return self.git("rev-parse", "HEAD").strip()


def write_plugins(sources):
    """Write a plugin with each common component and a collection, and one with only an agent."""

    def prompt(name, description, body):
        return f"---\nname: {name}\ndescription: {description}\n---\n{body}\n"

    start = {"type": "command", "command": "${CLAUDE_PLUGIN_ROOT}/start.sh"}
    files = {
        "README.md": "# Tides\n\nIt runs [a script](start.sh).\n",
        "skills/tides/SKILL.md": prompt("tides", "Reads tides.", "Read the tables."),
        "commands/forecast.md": prompt("forecast", "Gives high water.", "Say when."),
        "agents/a.md": prompt("critic", "Finds barnacles.", "Look closely."),
        "hooks/hooks.json": {"hooks": {"SessionStart": [{"hooks": [start]}]}},
        "start.sh": "#!/bin/sh\n",
        ".mcp.json": {"mcpServers": {"buoys": {"type": "http", "url": "https://example.org/"}}},
    }
    sources.skill("alone")
    listed = "skills: [skills/alone, plugins/tides/skills/tides]"
    sources.write("catalog/skills.yaml", f"schema_version: 1\n{listed}\n")
    sources.plugin("tides", files, version="1.0.0")
    sources.plugin("crew", {"agents/cox.md": prompt("cox", "Steers.", "Steer.")})
    title = "title: {en: Tide kit, zh: 潮汐工具}"
    collection = f"{{id: tides, {title}, category: sea, members: [tides, alone]}}"
    sources.write("catalog/collections.yaml", f"schema_version: 1\ncollections: [{collection}]\n")
    sources.settings("base_url: https://example.org/skills/\nmarketplace: true\n")
    sources.create_key()


def tree(folder):
    """Every file's bytes, by relative path."""
    files = sorted(path for path in Path(folder).rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}
