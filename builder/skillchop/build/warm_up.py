"""What a worker loads while the main process reads the sources.

After a small edit, loading its libraries and templates is most of the wait for a worker.
"""

from importlib import import_module

_MODULES = (
    *("build.inventory", "catalog.skills.read", "formats.markdown", "bundle.pack"),
    *("search.build", "build.pages", "site.entries"),
)


def load() -> None:
    """Import the modules of a build's jobs in the order of their use, and compile the templates."""
    for module in _MODULES:
        import_module(f"skillchop.{module}")
    templates = import_module("skillchop.site.templates")
    templates.compile_ours("base.html", "parts.html", "entry.html", "skill.html")
