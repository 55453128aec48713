"""Files, their names, and the folders of the user.

`startup` fits the process to its locale and limits, and `environment` finds the user's folders.
`paths` judges names without touching the disk, and `litter` knows those that nobody means to keep.
`files` reads, hashes, writes and locks. `shell` spells the commands in hints.
"""
