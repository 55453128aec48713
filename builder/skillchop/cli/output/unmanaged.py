"""What `status --all` adds, in words and as data."""

from collections.abc import Iterator
from dataclasses import asdict

from skillchop.cli.output.installed import table_with_details
from skillchop.cli.terminal import table
from skillchop.diagnostics import some_of
from skillchop.hosts.loads import LoadKind
from skillchop.install.commands.unmanaged import HostContents, UnmanagedItem
from skillchop.install.commands.unmanaged import read_host_contents as read_host_contents
from skillchop.model.powers import PowerKind, short_detail

_WHY_UNKNOWN = {
    LoadKind.SKILL: "its files are too many, too large or unreadable",
    LoadKind.COMMAND: "it is not a Markdown file that can be read",
    LoadKind.SETTINGS: "the file cannot be parsed",
}


def contents_data(contents: HostContents) -> dict[str, object]:
    """Return the fields that `--json` gains."""
    shadows = [
        {"name": name, "paths": list(map(str, paths)), "hosts": hosts}
        for (name, paths), hosts in contents.shadows.items()
    ]
    return {
        "unmanaged": [_item(item) for item in contents.unmanaged],
        "shadowed": shadows,
        "loaded_at_start": [asdict(load) for load in contents.loads],
    }


def contents_lines(contents: HostContents) -> Iterator[str]:
    """Yield what others placed, the names that shadow each other, and each host's tokens."""
    if contents.unmanaged:
        rows = [(_row(item), _power_lines(item)) for item in contents.unmanaged]
        yield from ("", "Not placed by skillchop, and not verified:")
        yield from table_with_details(("NAME", "KIND", "HOSTS", "SCOPE", "PATH"), rows)
    else:
        yield from ("", "No other skill was found in the hosts' folders.")
    if contents.shadows:
        yield from ("", "Names that shadow each other:")
    for (name, paths), hosts in contents.shadows.items():
        yield from (f"{name}, for {', '.join(hosts)}:", *(f"  {path}" for path in paths))
    if contents.loads:
        loads = [(load.host, f"{load.skills:,}", f"{load.tokens:,}") for load in contents.loads]
        yield from ("", *table([("HOST", "SKILLS", "ESTIMATED TOKENS AT START"), *loads]))


def _row(item: UnmanagedItem) -> tuple[str, ...]:
    return item.name, item.kind, ", ".join(item.hosts), item.scope, str(item.path)


def _power_lines(item: UnmanagedItem) -> Iterator[str]:
    if item.powers is None:
        if item.kind in _WHY_UNKNOWN:
            yield f"its powers are unknown: {_WHY_UNKNOWN[item.kind]}"
        return
    for power in item.powers:
        if power.kind != PowerKind.SCRIPT:
            yield f"power: {power.kind}: {short_detail(power.detail)}"
    if scripts := [power.detail for power in item.powers if power.kind == PowerKind.SCRIPT]:
        yield f"power: script: {some_of(scripts, 5)}"


def _item(item: UnmanagedItem) -> dict[str, object]:
    powers = None if item.powers is None else [power.to_json() for power in item.powers]
    return {**vars(item), "path": str(item.path), "powers": powers}
