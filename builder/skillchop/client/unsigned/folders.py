"""What a folder of an unsigned catalog stands for, and which plugins are around a skill.

Every path starts at the root of the tree, which is `.` itself.
"""

from contextlib import suppress
from posixpath import join, normpath

from skillchop.catalog.discovery import FoundPackage, PackageTree
from skillchop.catalog.plugins.find import MARKETPLACE_FILES
from skillchop.catalog.plugins.manifest import PluginSource
from skillchop.errors import InvalidSource
from skillchop.fs.paths import inside, parents
from skillchop.model import PLUGIN_MANIFEST


def skills_below(tree: PackageTree, path: str) -> list[FoundPackage]:
    """Return the public skills below a folder or, if it has none, those that are set aside."""
    below = [each for each in tree.folders if _is_at(each, path)]
    tree.expect(below)
    found = tree.first_of_each_name(below)
    return [skill for skill in found if not skill.set_aside] or found


def plugins_below(tree: PackageTree, path: str) -> list[FoundPackage]:
    """Return the public plugins in and below a folder."""
    public = (plugin for plugin in tree.plugins if not plugin.set_aside)
    return [plugin for plugin in public if _is_at(plugin.path, path)]


def plugin_at(tree: PackageTree, path: str) -> FoundPackage | None:
    """Return the plugin that a folder is: its only one, unless that leaves out a skill there.

    A skill's folder is that skill, unless it is a plugin with more.
    """
    if path in tree.folders and not tree.checkout.status(normpath(f"{path}/{PLUGIN_MANIFEST}")):
        return None
    plugins = plugins_below(tree, path)
    own = [plugin for plugin in plugins if plugin.path == path]
    if len(own or plugins) != 1:
        return None
    [plugin] = own or plugins
    if path in tree.folders and not (own and _has_more(tree.plugin_of(plugin))):
        return None
    if not own:
        others = [each for each in tree.folders if _is_at(each, path)]
        others = [each for each in others if not _is_at(each, plugin.path)]
        if not all(skill.set_aside for skill in tree.first_of_each_name(others)):
            return None
    return plugin


def plugins_around(tree: PackageTree, path: str) -> list[str]:
    """Return the names of the plugins that hold the skill in a folder, and more than skills."""
    around = [each for each in ("", *parents(path), path) if _is_at(each, tree.folder or ".")]
    manifests = [*MARKETPLACE_FILES, PLUGIN_MANIFEST]
    tree.checkout.expect(join(folder, name) for folder in around for name in manifests)
    skill_file = tree.skill_file_of(tree.skill_at(path))
    plugins = (plugin for folder in around for plugin in tree.plugin_finder.in_folder(folder))
    return [each.name for each in plugins if _has_more(each) and each.holds(skill_file)]


def _is_at(path: str, folder: str) -> bool:
    return folder in (".", path) or bool(inside(path, folder))


def _has_more(plugin: PluginSource) -> bool:
    with suppress(InvalidSource):
        return bool(plugin.kinds_besides_skills)
    return False
