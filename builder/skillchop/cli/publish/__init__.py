"""The commands that publish a catalog. Those that change a checkout share `recovery`."""
