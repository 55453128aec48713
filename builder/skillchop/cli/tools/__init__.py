"""The commands that use a catalog's tools."""
