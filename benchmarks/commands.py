"""Time every command but `build` and `serve`, MCP and the Python API. Run `make bench-commands`.

Each runs once, in the order in which a user would: a publisher in a clone with a warm cache, and
then a user with an empty home, who reads the site from a server on loopback.
"""

import argparse
import compileall
import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path

from compare import SKILLCHOP, TOOL
from generated import generate, multiply
from measure import Work
from slow_server import SlowServer

import skillchop
from skillchop import api

WORDS = "review the hourly report"
FILES = {
    "catalog/tools/trivial.yaml": TOOL,
    "trivial/SKILL.md": "---\nname: trivial\ndescription: Does nothing.\n---\nRun it.\n",
    "trivial/tool.py": "print('{}')\n",
}
IN_CHECKOUT = """
    init; validate; verify; list; show {name}; search {words}; diff; check; key show
    approve trivial --yes; run trivial --task {task} --run-id one; runs list; runs show one
    runs wait one; release {name} --bump minor --yes; yank {name}@{version} --reason old --yes
    import {upstream} imported --yes; import --check; import --update --yes; key rotate --yes
"""
AS_USER = """
    catalog add lab {url} --signer {signer}; catalog list; trust list; completion bash
    list; show {name}; show {name} --text; search {words}; check
    install {name} --host claude-code --yes; diff {name}; verify {folder}
    install {skills} --host codex --scope project --yes; status; status --all; outdated
    update --yes; sync --yes; audit; disable {name}; enable {name}; uninstall {name} --yes
"""
MCP_CALLS = {
    "list": {},
    "search": {"words": WORDS},
    "show": {"kind": "skill", "ids": ["trivial"]},
    "read": {"kind": "skill", "id": "trivial"},
}
Row = tuple[str, str]
"""What was timed, and its cell of the table."""


def run(folder: Path, *command: str | Path) -> str:
    return subprocess.check_output(command, cwd=folder, text=True, stderr=subprocess.DEVNULL)


def commit(checkout: Path) -> None:
    run(checkout, "git", "add", "--all")
    run(checkout, "git", "commit", "--allow-empty", "--message", "Change the catalog")


def become(home: Path, cache: Path) -> None:
    """Give this process and its children an environment with only this home and this cache."""
    path = f"{SKILLCHOP.parent}:{os.environ['PATH']}"
    os.environ.clear()
    os.environ.update(HOME=str(home), XDG_CACHE_HOME=str(cache), PATH=path)
    home.mkdir(parents=True, exist_ok=True)
    (home / ".gitconfig").write_text("[user]\nname = Bench\nemail = bench@example.org\n")


def build(kept: Path, skills: int | Path) -> None:
    """Make a catalog with a key and one tool, and build it."""
    shutil.rmtree(kept, ignore_errors=True)
    become(kept / "home", kept / "cache")
    checkout = kept / "lab"
    if isinstance(skills, Path):
        multiply(skills, checkout, 1)
    else:
        generate(checkout, skills - 1)
    for name, text in FILES.items():
        (checkout / name).parent.mkdir(parents=True, exist_ok=True)
        (checkout / name).write_text(text, "utf-8")
    run(checkout, "git", "init")
    run(checkout, SKILLCHOP, "init")
    run(checkout, SKILLCHOP, "key", "create")
    commit(checkout)
    run(checkout, SKILLCHOP, "build")


def timed(script: str, folder: Path, /, **values: object) -> Iterator[Row]:
    """Run each command of a script. Its row has the names of the values, in capitals."""
    quoted = {name: shlex.quote(str(v)) if isinstance(v, Path) else v for name, v in values.items()}
    for line in script.strip().replace("\n", ";").split(";"):
        words = shlex.split(line.format(**quoted))
        work = Work(line, [SKILLCHOP, *words], folder)
        work.sample()
        shown = line.format(**{name: name.upper() for name in values}).removesuffix(" --yes")
        cell = "failed" if work.failures else f"{work.median:.2f} ({work.cpu_seconds[0]:.2f})"
        yield f"`{shown.strip()}`", cell


def as_publisher(kept: Path, scratch: Path) -> Iterator[Row]:
    become(shutil.copytree(kept / "home", scratch / "publisher"), kept / "cache")
    run(scratch, "git", "clone", kept / "lab")
    checkout, upstream = scratch / "lab", scratch / "upstream"
    shutil.copytree(kept / "lab/dist", checkout / "dist", copy_function=os.link)
    (upstream / "imported").mkdir(parents=True)
    skill = FILES["trivial/SKILL.md"].replace("trivial", "imported")
    (upstream / "imported/SKILL.md").write_text(skill)
    (task := scratch / "task.json").write_text("{}")
    run(checkout, SKILLCHOP, "validate")  # The kept cache may be that of other code.
    values = {"name": "trivial", "version": "0.1.0", "words": WORDS}
    for label, cell in timed(IN_CHECKOUT, checkout, task=task, upstream=upstream, **values):
        yield f"In a checkout: {label}", cell
        if label.startswith(("`release", "`yank", "`import UP")):
            commit(checkout)


def as_user(kept: Path, scratch: Path, at_most: int) -> Iterator[Row]:
    become(home := scratch / "user", scratch / "cache")
    (project := scratch / "project/.git").mkdir(parents=True)
    site = kept / "lab/dist/site"
    signer = json.loads((site / "api/v1/index.json").read_bytes())["signer"]["id"]
    listed = json.loads((site / ".well-known/agent-skills/index.json").read_bytes())["skills"]
    skills = " ".join(skill["name"] for skill in listed[:at_most])
    folder = home / ".claude/skills/trivial"
    values = {"name": "trivial", "words": WORDS, "skills": skills, "folder": folder}
    yield from timed(AS_USER, project.parent, url=SlowServer(site).address, signer=signer, **values)
    yield from over_mcp(project.parent)
    yield from in_python()


@contextmanager
def stopwatch(label: str, rows: list[Row]) -> Iterator[None]:
    started = time.perf_counter()
    yield
    rows.append((label, f"{time.perf_counter() - started:.3f}"))


def over_mcp(folder: Path) -> list[Row]:
    rows: list[Row] = []
    pipe = subprocess.PIPE
    with subprocess.Popen([SKILLCHOP, "mcp"], cwd=folder, stdin=pipe, stdout=pipe) as server:

        def send(**message: object) -> None:
            server.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
            server.stdin.flush()

        def ask(label: str, method: str, **parameters: object) -> None:
            with stopwatch(f"MCP: {label}", rows):
                send(id=len(rows), method=method, params=parameters)
                result = json.loads(server.stdout.readline())["result"]
            if result.get("isError"):
                sys.exit(f"{label} failed: {result}")

        client = {"capabilities": {}, "clientInfo": {"name": "bench", "version": "1"}}
        ask("start", "initialize", protocolVersion="2025-06-18", **client)
        send(method="notifications/initialized")
        for name, arguments in MCP_CALLS.items():
            ask(f"`{name}`", "tools/call", name=name, arguments=arguments)
    return rows


def in_python() -> list[Row]:
    rows: list[Row] = []
    with stopwatch("Python: `open_catalog`", rows), api.open_catalog("lab"):
        pass
    with api.open_catalog("lab") as catalog:
        with stopwatch("Python: `record`", rows):
            catalog.record(api.Kind.SKILL, "trivial")
        with stopwatch("Python: `search`", rows):
            api.search(catalog, WORDS)
        with stopwatch("Python: all `items`", rows):
            list(catalog.items(api.Kind.SKILL))
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="*", default=[5, 400, 10_000])
    parser.add_argument("--skills", type=Path, help="also measure this folder of real skills")
    parser.add_argument("--keep", type=Path, help="keep the built catalogs here, and reuse them")
    parser.add_argument("--installs", type=int, default=400, help="how many SKILLS are installed")
    options = parser.parse_args()
    compileall.compile_dir(skillchop.__path__[0], quiet=1)  # As pip does for a wheel.
    catalogs: dict[str, int | Path] = {f"{size:,}": size for size in options.sizes}
    if options.skills:
        catalogs[options.skills.name] = options.skills
    table = defaultdict(list)
    with tempfile.TemporaryDirectory() as temporary:
        for title, skills in catalogs.items():
            kept = Path(options.keep or temporary, title).absolute()
            if not (kept / "lab/dist/site").exists():
                build(kept, skills)
            with tempfile.TemporaryDirectory(dir=kept) as scratch:
                publishing = as_publisher(kept, Path(scratch))
                for label, cell in chain(
                    publishing, as_user(kept, Path(scratch), options.installs)
                ):
                    table[label].append(cell)
    print(f"| Seconds (CPU seconds), by catalog | {' | '.join(catalogs)} |")
    print("|---" * (len(catalogs) + 1) + "|")
    for label, cells in table.items():
        print(f"| {label} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
