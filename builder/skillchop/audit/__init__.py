"""Check a project's skills against its lock file and their catalogs. Start with `project.py`."""
