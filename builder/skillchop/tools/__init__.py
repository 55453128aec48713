"""Check, approve and run a tool. Only `runner` starts a catalog's code.

1. `sources` finds a tool, `declared` in a checkout or else installed, as a `contract.LoadedTool`.
2. `readiness` checks this machine for it, asking `interpreters`.
3. `tasks/` turns parameters into arguments. `check` answers from these three, and stops here.
4. `approvals` compares the tool with what the user allowed, by the digests of its code.
5. `plan` collects all that stands in the way of a run.
6. `runner` starts it through `process` and `programs/`, and `evidence` judges how it ended.
7. `runs` keeps each `receipt`, which says what made the run and what `privacy` found in its files.
8. `reproduce/` exports a run as a crate, and repeats it.
"""
