"""Fixtures for every test: a scratch home, the command line, a catalog's sources, real peers."""

import compileall
import os
import pickle
import shutil
import signal
import sys
import sysconfig
import threading
from contextlib import ExitStack
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from hypothesis import settings

from git_server import GitServer
from skillchop.cli import main
from skillchop.hosts import HOSTS
from skillchop.jobs.worker import Worker
from support import REPOSITORY, ReleasedProgram, Result, Sources, set_home

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

PEERS = Path(os.environ.get("SKILLCHOP_PEERS", REPOSITORY / ".peers"))
_PROXIES = {name: value for name, value in os.environ.items() if name.lower().endswith("_proxy")}

_ONE_JOB_AT_A_TIME = threading.Lock()


def pytest_configure(config):
    config.addinivalue_line(
        "markers", "real_workers(document_seconds=None): jobs run in fresh worker processes"
    )
    config.addinivalue_line("markers", "internal_error: a command may report a bug of its own")
    config.addinivalue_line(
        "markers", "long: starts first, so that no core waits for it at the end"
    )
    config.addinivalue_line("markers", "only_on(system): needs `posix`, or `linux`")
    # A shell starts a background job with Ctrl-C ignored, and every process would inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    if not hasattr(config, "workerinput"):
        # Under PYTHONDONTWRITEBYTECODE, each of hundreds of processes would compile the product.
        compileall.compile_dir(REPOSITORY / "builder", quiet=2)
    if "TMPDIR" not in os.environ and _is_roomy_and_executable(memory := Path("/dev/shm")):
        # The suite writes, syncs and deletes small files by the hundred thousand.
        os.environ.setdefault("PYTEST_DEBUG_TEMPROOT", str(memory))


def _is_roomy_and_executable(folder):
    return (
        sys.platform == "linux"
        and os.access(folder, os.W_OK)
        and shutil.disk_usage(folder).free > 8 * 2**30
        and not os.statvfs(folder).f_flag & os.ST_NOEXEC
    )


def pytest_ignore_collect(collection_path):
    """Collect `tests/build/`, though pytest passes over any folder of that name."""
    if collection_path == REPOSITORY / "tests/build":
        return False
    return None


def pytest_collection_modifyitems(items):
    items.sort(key=lambda item: item.get_closest_marker("long") is None)


def pytest_runtest_setup(item):
    for marker in item.iter_markers("only_on"):
        [system] = marker.args
        if system not in (os.name, sys.platform):
            pytest.skip(f"it needs {system}")


@pytest.fixture(autouse=True)
def _jobs_in_this_process(request, monkeypatch):
    """Spare each command the start of its workers, unless the test is marked `real_workers`.

    Jobs and results are still pickled, and still run one at a time. No deadline stops them.
    A `skillchop` that a test starts as a process always has real workers.
    """
    if marker := request.node.get_closest_marker("real_workers"):
        if seconds := marker.kwargs.get("document_seconds"):
            _shorten_the_deadline(monkeypatch, seconds)
        return

    def through_pickle(value):
        return pickle.loads(pickle.dumps(value, pickle.HIGHEST_PROTOCOL))

    def call(worker, job):
        with _ONE_JOB_AT_A_TIME:
            try:
                return through_pickle(through_pickle(job)())
            except Exception as error:
                raise through_pickle(error) from error

    monkeypatch.setattr(Worker, "start", lambda worker, *warm_ups: None)
    monkeypatch.setattr(Worker, "call", call)


def _shorten_the_deadline(monkeypatch, seconds):
    """Have each real worker give up on a document after `seconds`."""
    real_call = Worker.call
    shorten = partial(
        exec, f"from skillchop import limits; limits.DOCUMENT_SECONDS = {seconds}", {}
    )

    def call(worker, job):
        real_call(worker, shorten)
        return real_call(worker, job)

    monkeypatch.setattr(Worker, "call", call)


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """No test sees this machine's own keys, pins, policy, settings, proxies or agent folders."""
    folder = tmp_path_factory.mktemp("home")
    moved_by = {host.moved_by[0] for host in HOSTS.values() if host.moved_by}
    for name in list(os.environ):
        ours = name.startswith(("SKILLCHOP_", "XDG_", "GIT_", "GITHUB_", "SOURCE_DATE"))
        if ours or name in moved_by or name in _PROXIES:
            monkeypatch.delenv(name)
    set_home(monkeypatch, folder)
    monkeypatch.setenv("SKILLCHOP_HOME", str(folder / "skillchop"))
    monkeypatch.setattr("skillchop.policy.files.MACHINE_FOLDER", folder / "machine")
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.setenv("GIT_ALLOW_PROTOCOL", "file:http")  # So that git reaches no real forge.
    monkeypatch.setenv("PATH", os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]]))
    monkeypatch.chdir(tmp_path_factory.mktemp("cwd"))
    return folder


@pytest.fixture(autouse=True)
def _no_links_under_wine(monkeypatch):
    """Skip a test when it makes a link. Wine 8 reports success, and makes none."""

    def symlink(target, link, *_, **__):
        if not str(link).endswith("current"):  # pytest's own, to each temporary folder.
            pytest.skip("Wine makes no links")

    if os.name == "nt" and "HAS_WINE" in os.environ:
        monkeypatch.setattr(os, "symlink", symlink)


@pytest.fixture
def own_temporary_folder(tmp_path_factory, monkeypatch):
    """For a test that kills commands, which then cannot delete their temporary files."""
    folder = str(tmp_path_factory.mktemp("temporary"))
    monkeypatch.setattr("tempfile.tempdir", folder)
    monkeypatch.setenv("TMPDIR", folder)


@pytest.fixture
def cli(capsys, request, monkeypatch):
    """Run `skillchop` in this process.

    An unexpected exception fails the test with its traceback, unless it is marked `internal_error`.
    """

    def raise_again(unexpected):
        raise unexpected

    if not request.node.get_closest_marker("internal_error"):
        monkeypatch.setattr("skillchop.cli.command.internal_error", raise_again)

    def run(*arguments):
        capsys.readouterr()
        with pytest.raises(SystemExit) as ended:
            main([str(argument) for argument in arguments])
        result = Result(ended.value.code or 0, *capsys.readouterr())
        if "--json" in arguments and result.out + result.err:  # A test may kill the command.
            assert result.json["kind"] == "result"
        return result

    return run


@pytest.fixture
def sources(tmp_path, cli):
    return Sources(tmp_path / "lab", cli)


@pytest.fixture(scope="session")
def peer():
    """Find a real program or package: under `.peers/` (see `make peers`), else on PATH."""

    def find(name):
        programs = [PEERS / "node_modules/.bin", PEERS / "conda/bin", PEERS / "python/bin"]
        if "/" in name:
            found = (PEERS / name).exists() and PEERS / name
        elif name in ("skills", "gemini", "codex"):  # Never a copy that somebody works with.
            found = shutil.which(name, path=programs[0])
        else:
            found = shutil.which(
                name, path=os.pathsep.join([*map(str, programs), os.environ["PATH"]])
            )
        if not found:
            (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed")
        return Path(found)

    return find


@pytest.fixture(params=["0.1.0", "0.2.0"])
def old_cli(request, peer):
    """Like `cli`, but runs a released skillchop, in the same scratch home. See `only_release`."""
    return ReleasedProgram(request.param, peer(f"skillchop-{request.param}/bin").parent)


@pytest.fixture
def route():
    """Serve each request on loopback, from the folder that a function chooses for its path."""
    with ExitStack() as stack:

        def start(folder_for):
            class Handler(SimpleHTTPRequestHandler):
                def translate_path(self, path):
                    self.directory = str(folder_for(path))
                    return super().translate_path(path)

                def log_message(self, *arguments):
                    pass

            server = stack.enter_context(ThreadingHTTPServer(("127.0.0.1", 0), Handler))
            threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
            stack.callback(server.shutdown)
            return f"http://127.0.0.1:{server.server_port}/"

        yield start


@pytest.fixture
def serve(route):
    """Serve a folder under a sub-path, and return its address."""

    def start(folder):
        return f"{route(lambda path: Path(folder).parent)}{Path(folder).name}/"

    return start


@pytest.fixture
def forge(tmp_path, home):
    """A server on loopback, which git asks in place of the public forges."""
    with GitServer(tmp_path / "forge") as server:
        hosts = "github.com", "gitlab.com", "gitee.com"
        rewrites = "".join(f"insteadOf = https://{host}/\n" for host in hosts)
        (home / ".gitconfig").write_text(f'[url "{server.url}"]\n{rewrites}')
        yield server


@pytest.fixture
def example(sources):
    """A copy of this repository's own catalog."""
    for folder in ("catalog", "methods", "plugins", "skills", "tests/example"):
        shutil.copytree(REPOSITORY / folder, sources.root / folder)
    return sources


@pytest.fixture(scope="session")
def project_url(tmp_path_factory):
    """This project as it is now, as a pinned git URL that pip can install."""
    project = Sources(tmp_path_factory.mktemp("project"), None)
    litter = shutil.ignore_patterns("__pycache__", "*.egg-info")
    for folder in ("builder", "site_templates"):
        shutil.copytree(REPOSITORY / folder, project.root / folder, ignore=litter)
    for file in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(REPOSITORY / file, project.root)
    return f"git+{project.root.as_uri()}@{project.commit()}"


@pytest.fixture
def machine():
    """The environment for a step that downloads packages: scratch, but with the real proxies."""
    # Compile only the modules that get imported, not all that pip installs.
    compile_lazily = {"PIP_COMPILE": "0", "PYTHONDONTWRITEBYTECODE": ""}
    return dict(os.environ) | _PROXIES | compile_lazily
