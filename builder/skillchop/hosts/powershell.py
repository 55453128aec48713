"""PowerShell commands that do by hand what the installer does. `posix` has the same functions."""

from skillchop.hosts.commands import (
    IN_ANY_BUNDLE,
    OLDER,
    Messages,
    Steps,
    indent,
)
from skillchop.hosts.table import DISABLED, ENABLED, Host, Scope

_LIST_FILES = """\
function Get-Digests($folder) {
  Get-ChildItem -LiteralPath $folder -Recurse -File -Force -Name |
    ForEach-Object { "$_ " + (Get-FileHash -LiteralPath "$folder/$_").Hash }
}"""
_DIFFERS = "(Compare-Object @(Get-Digests $from) @(Get-Digests $to) -CaseSensitive)"
# Without a name, a step would take the folder of all skills for that of one.
_NEEDS_A_NAME = "if (-not $name) { throw '$name is not set' }"


def choose_folder(host: Host, scope: Scope) -> str:
    """Return the command that sets `$dir`."""
    if scope is Scope.PROJECT:
        return f'$dir = "$PWD/{host.project}"'
    default = f'"$HOME/{host.user}"'
    if not host.user_moved_by:
        return f"$dir = {default}"
    variable, replaced = host.user_moved_by
    moved = f"$env:{variable}/{host.user.removeprefix(replaced).lstrip('/')}".rstrip("/")
    return f'$dir = if ($env:{variable}) {{ "{moved}" }} else {{ {default} }}'


def steps(messages: Messages) -> Steps:
    """Return the commands for any package. They need `$name`, `$url` and `$sha256` too."""
    install = f"""\
$work = New-Item -ItemType Directory (Join-Path ([IO.Path]::GetTempPath()) (New-Guid))
try {{
  $zip, $from = "$work/bundle.zip", "$work/$name"
  Invoke-WebRequest $url -OutFile $zip
  if ((Get-FileHash -LiteralPath $zip).Hash -ne $sha256) {{ throw "${{url}}: SHA-256 FAILED" }}
  Expand-Archive -LiteralPath $zip $from
{indent(_copy(messages), "  ")}
}} finally {{ Remove-Item -LiteralPath $work -Recurse -Force }}"""
    older = f"{DISABLED}/$name{OLDER}"
    set_aside = f"""\
$older = Join-Path $dir "{older}/$(New-Guid)"
$null = New-Item -ItemType Directory -Force (Split-Path $older)
Move-Item -LiteralPath $to $older
Write-Host "{messages.set_aside} $older\""""
    uninstall = f"""\
foreach ($folder in "{ENABLED}/$name", "{DISABLED}/$name", "{older}") {{
  $path = Join-Path $dir $folder
  if (Test-Path -LiteralPath $path) {{ Remove-Item -LiteralPath $path -Recurse -Force }}
}}"""
    return Steps(
        install=_block(install),
        disable=_block(_move(ENABLED, DISABLED, set_aside)),
        enable=_block(_move(DISABLED, ENABLED, _refuse(messages))),
        uninstall=_block(uninstall),
    )


def _copy(messages: Messages) -> str:
    return f"""\
{_LIST_FILES}
$to = Join-Path $dir "{ENABLED}/$name"
$null = Get-Item -LiteralPath "$from/{IN_ANY_BUNDLE}"
$null = New-Item -ItemType Directory -Force (Split-Path $to)
if (-not (Test-Path -LiteralPath $to)) {{ Copy-Item -LiteralPath $from $to -Recurse -Force }}
if {_DIFFERS} {{
  {_refuse(messages)}
}}"""


def _move(source: str, target: str, on_conflict: str) -> str:
    return f"""\
{_LIST_FILES}
$from, $to = (Join-Path $dir "{source}/$name"), (Join-Path $dir "{target}/$name")
if (Test-Path -LiteralPath $to) {{
  if (-not (Test-Path -LiteralPath $from)) {{ return }}
  if {_DIFFERS} {{
{indent(on_conflict, "    ")}
  }} else {{ Remove-Item -LiteralPath $to -Recurse -Force }}
}}
$null = Get-Item -LiteralPath $from
$null = New-Item -ItemType Directory -Force (Split-Path $to)
Move-Item -LiteralPath $from $to"""


def _refuse(messages: Messages) -> str:
    return f'throw "{messages.in_the_way} $to"'


def _block(lines: str) -> str:
    """Return one script block: pasted lines would otherwise each run, even after a failure."""
    body = "\n".join(("$ErrorActionPreference = 'Stop'", _NEEDS_A_NAME, lines))
    return f"& {{\n{indent(body, '  ')}\n}}"
