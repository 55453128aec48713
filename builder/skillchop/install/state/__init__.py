"""What is installed on this machine, and what is locked. None of it needs a catalog.

`targets` names the hosts' folders. A `selection` says which version of a skill is there and why:
`receipts` keeps that for each folder, and `lockfile` for a project or the user. `lock_format`
checks a lock file, `portable` spells its paths, and `lock_merge` mends a conflict in it.

`integrity` compares a folder with its receipt, and `locations` gives both as of one moment.
`requirements` says which installed skills need which, `inventory` reads a folder's files, and
`recognize` tells which version a folder holds when no receipt does.
`journal` keeps all this whole when a change is cut off, with the help of `folders` and
`gitattributes`.
"""
