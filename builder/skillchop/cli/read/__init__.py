"""The commands that read a catalog."""
