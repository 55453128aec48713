"""The one table of agent hosts, which instructions, pages and the installer read: see `table`."""

from skillchop.hosts import posix, powershell
from skillchop.hosts.commands import messages_in
from skillchop.hosts.table import DISABLED, ENABLED, HOSTS, Host, Scope

__all__ = ["DISABLED", "ENABLED", "HOSTS", "Host", "Scope", "messages_in", "posix", "powershell"]
