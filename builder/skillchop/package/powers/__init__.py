"""Derive a package's powers from its files, for the builder and the installer alike.

Callers ask `PackageFiles.powers` and `PackageFiles.places`. Both come from `derive`:

1. `package.reading` gives a file's text or value, as a lenient host would read it.
2. `programs` says which files could be programs.
3. `declared` reads what a host starts or grants by itself. `inline` reads a prompt's body for it,
   `plugins` a folder that is a whole plugin, and `prompts` its skills, commands and agents.
4. `reach` finds the files behind those, whose digests become powers too.
5. `lines` finds where a declaration stands. That is a search of its file, so only `places` asks.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

from skillchop import limits
from skillchop.model.powers import Actor, Power, PowerKind, PowerPlace
from skillchop.package.files import PackageFiles
from skillchop.package.powers.declared import Declaration, by_content, by_name, declared_in
from skillchop.package.powers.lines import line_of
from skillchop.package.powers.plugins import PluginPowers, plugins_among
from skillchop.package.powers.programs import is_program
from skillchop.package.powers.reach import files_behind
from skillchop.package.reading import text_of


def derive(files: PackageFiles) -> dict[Power, Declaration]:
    """Return each power with its first declaration. What only a lost file shows is left out."""
    plugins = plugins_among(files)
    declared = _declared(files, plugins)
    started = list(_started_files(declared, files, plugins))
    # A file behind a known power is not also an unknown part of its plugin.
    explained = {each.file for each in started if each.kind is not PowerKind.PLUGIN_PART}
    found = []
    for declaration in (*_scripts(files), *started, *declared):
        is_unknown_file = declaration.kind is PowerKind.PLUGIN_PART and declaration.is_whole_file
        if not (is_unknown_file and declaration.file in explained):
            found.append(declaration)
    return _first_of_each(found)


def locate(files: PackageFiles) -> dict[Power, PowerPlace]:
    """Return each power with its file and line."""
    return _places_of(derive(files), files)


def locate_lines(files: PackageFiles) -> dict[Power, PowerPlace]:
    """Return only the powers that have a line, which takes no look at the programs."""
    places = _places_of(_first_of_each(_declared(files, plugins_among(files))), files)
    return {power: place for power, place in places.items() if place.line}


def _declared(files: PackageFiles, plugins: list[PluginPowers]) -> list[Declaration]:
    declared: list[Declaration] = []
    for name in files.content_digests:
        if not any(plugin.has_read(name) for plugin in plugins):
            declared += declared_in(name, files)
    for plugin in plugins:
        declared += plugin.declarations
    return declared


def _first_of_each(declarations: Iterable[Declaration]) -> dict[Power, Declaration]:
    """A command that is meant anywhere does not count as prose."""
    first: dict[Power, Declaration] = {}
    for declaration in sorted(declarations, key=lambda declaration: declaration.is_prose):
        first.setdefault(declaration.power, declaration)
    return first


def _places_of(
    declarations: dict[Power, Declaration], files: PackageFiles
) -> dict[Power, PowerPlace]:
    texts: dict[str, str] = {}
    located: Counter[str] = Counter()
    places = {}
    for power, declaration in declarations.items():
        name = declaration.file
        if declaration.is_whole_file:
            places[power] = PowerPlace(name)
            continue
        if name not in texts:
            texts[name] = text_of(name, files)
        located[name] += 1
        line = None
        if located[name] <= limits.LINES_LOCATED:
            line = line_of(declaration, texts[name])
        places[power] = PowerPlace(name, line, declaration.is_prose)
    return places


def _scripts(files: PackageFiles) -> Iterator[Declaration]:
    executables = set(files.executables)
    for name in files.content_digests:
        if name in executables or is_program(name, files):
            yield by_name(PowerKind.SCRIPT, name)


def _started_files(
    declared: list[Declaration], files: PackageFiles, plugins: list[PluginPowers]
) -> Iterator[Declaration]:
    """A manifest is left out: each of its keys is judged, and its version changes every time."""
    manifests = {name for plugin in plugins for name in plugin.manifests}
    commands: defaultdict[tuple[PowerKind, Actor | None], list[str]] = defaultdict(list)
    for declaration in declared:
        commands[declaration.kind, declaration.actor].extend(declaration.commands)
    for (kind, actor), started in commands.items():
        for name in files_behind(started, files, manifests):
            whole_file = by_content(kind, name, files, actor=actor)
            for plugin in plugins:
                whole_file = plugin.without_version(whole_file)
            yield whole_file
