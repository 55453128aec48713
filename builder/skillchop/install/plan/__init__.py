"""Make a plan of requests. Planning fetches and checks everything, and writes nothing.

1. A command makes `requests`, and `sources` opens the catalog that each names, with consent.
2. `resolve` chooses a version for a request, which makes it one of the `candidates`.
   `standings` and `dossiers` gather what its catalog says of it.
3. `decide` compares that with what a folder holds, and gives one of the `steps`, with `notes`
   for the user.
4. `planner` does this for all requests, and for the `unnamed` skills that come with them.
   If a catalog cannot be read, `sync` falls back on the folders that the project has committed.
5. `plugins` gives a host that loads none their skills, and swaps a plugin and its skills.
6. `finish` looks at the steps together, and runs the `checks`.

A `session` holds what all of these need for one command.
"""
