"""Copy skills and plugins from elsewhere into a catalog, and keep them up to date.

A `session` is one command, on its `destination`. `addresses` says what the user named, or where a
marketplace points. `sources` or `published` gives a package from there as one of the `copies`,
after `rename` if it is to have another name. `add` makes a `plan` for new packages, and `update`
for those that changed upstream, with `merge` to keep the catalog's own edits; `remove` drops
imports. `checks` reviews the steps as a build would, `plugin_skills` lists the skills of a plugin,
and `write` carries the plan out.
"""
