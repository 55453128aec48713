"""Lines that several of the publisher's commands print."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from skillchop.diagnostics import counted, some_of

if TYPE_CHECKING:
    from skillchop.model.sources import Catalog
    from skillchop.publish.diff import Difference


def totals_of(catalog: "Catalog") -> dict[str, int]:
    """Count a catalog's listed entries of each kind."""
    totals = {"skills": len(catalog.skills)}
    if catalog.plugins:
        totals["plugins"] = len(catalog.plugins)
    return totals | {
        "tools": len(catalog.tools),
        "methods": len(catalog.methods),
        "datasets": sum(not dataset.fallback for dataset in catalog.datasets),
    }


def contents_in_words(catalog: "Catalog") -> str:
    """Return a text such as `3 skills, 1 tool`."""
    counts = []
    for kinds, total in totals_of(catalog).items():
        if total or kinds == "skills":
            counts.append(counted(total, kinds.removesuffix("s")))
    return ", ".join(counts)


def waiting_lines(names: Sequence[str]) -> list[str]:
    """Return a line that names the skills with unreleased changes, if there are any."""
    if not names:
        return []
    return [f"changes waiting for a release: {some_of(names)} (`skillchop diff` shows them)"]


def yank_lines(difference: "Difference") -> list[str]:
    """Return what to say of each yanked release that a comparison meets."""
    lines = []
    for change in difference.yanked:
        lines.append(f"{difference.name} {change.label} is {change.yank.notice}")
        if change.remains_in:
            lines.append(f"  its change is still there, in {some_of(change.remains_in, 5)}")
    return lines
