"""Turn a repository of agent skills into a signed, bilingual, static catalog."""

__version__ = "0.3.0"
AXI_VERSION = "0.2.1"
