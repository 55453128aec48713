"""The commands that use a catalog's skills.

Those that change what is installed share `plan`. At a terminal, `browse` asks what to install,
with the prompts of `chooser`.
"""
