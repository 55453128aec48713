import os
import platform
import subprocess
import sys
import venv
from pathlib import Path

import pytest

from git_server import require_git


def states(result, *kinds):
    return {one["name"]: one["state"] for one in result.data["checks"] if one["kind"] in kinds}


def install(folder, name, version):
    metadata = Path(folder, f"{name}-{version}.dist-info/METADATA")
    metadata.parent.mkdir(parents=True)
    metadata.write_text(f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n")


def ask(python, module, question):
    command = [python, "-c", f"import {module}; print({module}.{question})"]
    return Path(subprocess.check_output(command, text=True).strip())


def environment(folder, **options):
    """A real virtual environment: its Python, and its folder of packages."""
    venv.create(folder, symlinks=os.name != "nt", **options)
    python = folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python3")
    return python, ask(python, "sysconfig", "get_path('purelib')")


def test_packages_are_those_of_the_users_python(sources, declare, tmp_path, monkeypatch):
    python, packages = environment(tmp_path / "env")
    install(packages, "air_data", "2.1rc1")
    expected = {
        "Air.Data>=2": "met",
        "air-data<2": "unmet",
        "air-data[plots]": "not_checked",
        "click": "unmet",
        "tomli; python_version < '3'": "met",
    }
    declare(requirements={"python_packages": list(expected)})
    named = sources.run("check", "daily", "--python", python, "--json")
    assert (named.code, named.error) == (1, "skillchop.not_ready")
    assert states(named, "python_package") == expected
    monkeypatch.setenv("PATH", str(python.parent), prepend=os.pathsep)
    assert states(sources.run("check", "daily", "--json"), "python_package") == expected


def test_only_packages_that_an_isolated_python_sees_count(sources, declare, tmp_path, monkeypatch):
    monkeypatch.delenv("PYTHONNOUSERSITE", raising=False)
    monkeypatch.setenv("PYTHONUSERBASE", str(tmp_path / "user"))
    python, packages = environment(tmp_path / "env", system_site_packages=True)
    install(ask(python, "site", "getusersitepackages()"), "own", "1")
    install(tmp_path / "added", "added", "1")
    (packages / "added.pth").write_text(f"{tmp_path / 'added'}\n")
    install(tmp_path / "chosen", "chosen", "1")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "chosen"))
    declare(requirements={"python_packages": ["own", "added", "chosen"]})
    result = sources.run("check", "daily", "--python", python, "--json")
    assert states(result, "python_package") == {"own": "unmet", "added": "met", "chosen": "unmet"}


def test_the_users_python_imports_nothing_of_the_catalog(sources, declare, tmp_path, monkeypatch):
    python, packages = environment(tmp_path / "env")
    ran = tmp_path / "ran"
    for module in ("json", "platform", "linecache", "sitecustomize", "usercustomize", "air"):
        sources.write(f"{module}.py", f"open({str(ran)!r}, 'w')\n")
    (packages / "editable.pth").write_text(f"{sources.root}\nimport air\n")
    install(packages, "air", "1")
    declare(requirements={"python_packages": ["air"]})
    monkeypatch.chdir(sources.root)
    result = sources.run("check", "daily", "--python", python, "--json").ok()
    assert states(result, "python_package") == {"air": "met"}
    assert not ran.exists()
    subprocess.run([python, "-c", "pass"], check=True)
    assert ran.exists()


@pytest.mark.parametrize(("wanted", "state"), [(">=3.11", "met"), ("<3", "unmet")])
def test_the_python_version_is_compared(sources, declare, wanted, state):
    declare(requirements={"python": wanted})
    result = sources.run("check", "daily", "--python", sys.executable, "--json")
    assert states(result, "python") == {f"Python {wanted}": state}
    assert platform.python_version() in result.out


@pytest.mark.parametrize("python", ["no-such-python", "git"])
def test_without_a_python_its_packages_are_not_checked(sources, declare, python):
    declare(requirements={"python_packages": ["air"]})
    result = sources.run("check", "daily", "--python", python, "--json")
    assert states(result, "python", "python_package") == {"Python": "unmet", "air": "not_checked"}


def test_a_program_in_the_current_folder_does_not_count(sources, declare, monkeypatch):
    sources.write("ncks", "#!/bin/sh\n").chmod(0o755)
    monkeypatch.chdir(sources.root)
    monkeypatch.setenv("PATH", ".", prepend=os.pathsep)
    require_git()
    declare(requirements={"executables": ["git", "ncks"]})
    result = sources.run("check", "daily", "--json")
    assert states(result, "program") == {"git": "met", "ncks": "unmet"}


def test_configuration_is_checked_and_never_printed(sources, declare, tmp_path, monkeypatch):
    assets = tmp_path / "private-assets"
    assets.mkdir()
    (assets / "stations.csv").touch()
    kinds = {"ASSETS": "directory", "TABLE": "file", "ACCOUNT": "value", "ELSEWHERE": "directory"}
    for name, value in {"ASSETS": assets, "TABLE": assets, "ACCOUNT": "private-name"}.items():
        monkeypatch.setenv(name, str(value))
    resources = [("ASSETS", "stations.csv"), ("ASSETS", "grid.nc"), ("ELSEWHERE", "a.csv")]
    declare(
        requirements={
            "configuration": [{"name": name, "kind": kind} for name, kind in kinds.items()],
            "resources": [{"root": root, "path": path, "kind": "file"} for root, path in resources],
        }
    )
    result = sources.run("check", "daily", "--json", "--verbose")
    plain = sources.run("check", "daily", "--verbose")
    assert states(result, "configuration", "resource") == {
        "ASSETS": "met",
        "TABLE": "unmet",
        "ACCOUNT": "met",
        "ELSEWHERE": "unmet",
        "${ASSETS}/stations.csv": "met",
        "${ASSETS}/grid.nc": "unmet",
        "${ELSEWHERE}/a.csv": "not_checked",
    }
    assert "${ASSETS}/grid.nc (no such file)" in plain.out
    assert "private-" not in result.out + plain.out + plain.err


def test_the_rest_is_listed_as_not_checked(sources, declare):
    declare(
        requirements={"r_packages": ["openair"], "manual_checks": [{"en": "Units", "zh": "单位"}]},
        authentication={"method": "api_key"},
        effects={"reads": [], "writes": [], "network": True},
        required_context=["project"],
    )
    checks = sources.run("check", "daily", "--json").ok().data["checks"]
    assert [one["kind"] for one in checks if one["state"] == "not_checked"] == [
        *("r_package", "manual", "context", "authentication", "network", "adapter", "entrypoint")
    ]


def test_a_disabled_tool_says_so(sources, declare):
    declare(execution={"enabled": False})
    result = sources.run("check", "daily", "--json")
    assert (result.code, result.error) == (1, "skillchop.tool_disabled")


def test_a_mistyped_id_gets_a_suggestion(sources, declare):
    declare()
    result = sources.run("check", "dialy", "--json")
    assert (result.error, result.data["suggestions"]) == ("not_found", ["daily"])


def test_a_published_catalog_gives_what_its_checkout_gives(sources, declare, cli, serve):
    require_git()
    declare({"b": "--b", "a": "--a"}, requirements={"executables": ["git"]})
    Path("task.json").write_text('{"a": 1, "b": 2}')
    command = ("check", "daily", "--task", "task.json", "--json")
    signer = sources.build()
    published = cli(*command, "--from", serve(sources.site), "--signer", signer).ok()
    assert "install the skill " in published.data["next_step"]
    assert published.data | {"next_step": ""} == sources.run(*command).data | {"next_step": ""}
    listed = cli("check", "--from", sources.site, "--signer", signer, "--json").ok()
    assert [row["status"] for row in listed.data["tools"]] == ["ready"]


UNSET = [{"name": "NOT_SET", "kind": "value"}]
NO_DATA = {
    "configuration": [{"name": "ASSETS", "kind": "directory"}],
    "resources": [{"root": "ASSETS", "path": "grid.nc", "kind": "file"}],
}
SIGN_IN = {"authentication": {"method": "api_key"}}
MANUAL = {"requirements": {"manual_checks": ["Units are SI."]}}
# The fields, the exit code, and a part of the next step. Most also fit the row after them.
STATUSES = {
    "disabled": ({"execution": {"enabled": False}}, 1, "read skills/pm25/SKILL.md"),
    "missing_dependency": (
        {"requirements": {"executables": ["no-such-program"], "configuration": UNSET}},
        1,
        "install no-such-program",
    ),
    "missing_configuration": (
        {"requirements": NO_DATA | {"configuration": NO_DATA["configuration"] + UNSET}},
        1,
        "set NOT_SET",
    ),
    "missing_data": ({"requirements": NO_DATA} | SIGN_IN, 1, "provide ${ASSETS}/grid.nc"),
    "needs_auth": (SIGN_IN | MANUAL, 0, "sign in by api_key"),
    "needs_manual_check": (MANUAL, 0, "confirm: Units are SI;"),
    "ready": ({}, 0, "skillchop run daily"),
}


@pytest.mark.parametrize("status", STATUSES)
def test_readiness_is_one_status_and_its_next_step(sources, declare, tmp_path, monkeypatch, status):
    fields, code, next_step = STATUSES[status]
    monkeypatch.setenv("ASSETS", str(tmp_path))
    declare(**fields)
    result = sources.run("check", "daily", "--json")
    assert (result.data["status"], result.code) == (status, code)
    assert next_step in result.data["next_step"]
    [row] = sources.run("check", "--json").ok().data["tools"]
    assert row == {"tool_id": "daily", "status": status, "next_step": result.data["next_step"]}


@pytest.mark.parametrize(
    ("folder", "fault"),
    [
        ("apart", None),
        ("work/auth", "not apart from the workspace"),
        (".", "not apart from the workspace"),
        ("repository/auth", "in a git checkout"),
    ],
)
def test_an_auth_root_is_apart(sources, declare, tmp_path, monkeypatch, folder, fault):
    for path in (folder, "work", "repository/.git"):
        (tmp_path / path).mkdir(parents=True, exist_ok=True)
    monkeypatch.setenv("WORK", str(tmp_path / "work"))
    monkeypatch.setenv("AUTH", str(tmp_path / folder))
    roles = {"WORK": "workspace", "AUTH": "auth"}
    settings = [{"name": name, "role": role, "kind": "directory"} for name, role in roles.items()]
    declare(requirements={"configuration": settings})
    result = sources.run("check", "daily", "--json")
    assert result.data["status"] == ("missing_configuration" if fault else "ready")
    assert (fault or "run") in result.data["next_step"]


def test_r_packages_are_looked_for_where_a_run_would(sources, declare, peer):
    peer("Rscript")
    declare(requirements={"executables": ["Rscript"], "r_packages": ["stats", "no.such.package"]})
    result = sources.run("check", "daily", "--json")
    assert states(result, "r_package") == {"stats": "met", "no.such.package": "unmet"}
