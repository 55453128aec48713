"""Where each host's skills are installed, `<folder>/skills/<name>/`, and all else that it loads."""

import os
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from pathlib import Path
from posixpath import normpath

from skillchop.hosts.loads import LoadKind, LoadPath, paths_in

ENABLED = "skills"
# Hosts load hidden folders inside `skills/`, but none loads this sibling.
DISABLED = "skills-disabled"
DIR_PREFIX = "dir:"
"""Before a path, it stands for a host that loads the skills in that very folder."""


class Scope(StrEnum):
    """Whether a skill is installed for the user or for one project."""

    USER = "user"
    PROJECT = "project"


@dataclass(frozen=True)
class Host:
    """An agent that loads skills. To support another, add a row to the table below."""

    id: str
    title: str
    user: str  # Its folder under the home folder.
    project: str  # Its folder under a project.
    moved_by: tuple[str, str] | None = None
    """A variable, and the folder under the home folder that the variable replaces."""
    switch: str | None = None  # Its own way to turn a skill off, with `NAME` for the skill.
    tried: str | None = None
    """The version that listed a placed skill on Linux. Without one, it is only documented."""
    in_skills_cli: str | None = None  # Its name in `npx skills --agent`, if that is not its id.
    found_by: tuple[str, ...] = ()
    """The folders under the home folder that show it is installed, if `user` does not."""
    loads_plugins: bool = False
    """Whether it loads a whole plugin that lies among its skills. Others get its skills."""

    # What it loads besides the skills in `user` and `project`. `loads` explains the spelling.
    skills: str = ""
    commands: str = ""
    agents: str = ""
    plugins: str = ""
    hooks: str = ""
    settings: str = ""

    @cached_property
    def skill_paths(self) -> tuple[LoadPath, ...]:
        """Where it loads skills from, its own folders first."""
        cell = f"~/{self.user}/{ENABLED} ./{normpath(f'{self.project}/{ENABLED}')} {self.skills}"
        return tuple(paths_in(cell, LoadKind.SKILL))

    @cached_property
    def load_paths(self) -> tuple[LoadPath, ...]:
        """Where it loads anything from."""
        return (
            *self.skill_paths,
            *paths_in(self.commands, LoadKind.COMMAND),
            *paths_in(self.agents, LoadKind.AGENT),
            *paths_in(self.plugins, LoadKind.PLUGIN),
            *paths_in(self.hooks, LoadKind.HOOK),
            *paths_in(self.settings, LoadKind.SETTINGS),
        )

    @property
    def user_moved_by(self) -> tuple[str, str] | None:
        """`moved_by`, if that moves the folder which we install to."""
        if self.moved_by and Path(self.user).is_relative_to(self.moved_by[1]):
            return self.moved_by
        return None

    def user_folder(self) -> Path:
        """Return the host's folder for this user."""
        return self.under_home(self.user)

    def under_home(self, path: str) -> Path:
        """Return a path under the home folder, or wherever the host's variable has moved it."""
        if self.moved_by:
            variable, replaced = self.moved_by
            moved = os.environ.get(variable)
            if moved and Path(path).is_relative_to(replaced):
                return Path(moved).absolute() / Path(path).relative_to(replaced)
        return Path.home() / path

    def is_detected(self) -> bool:
        """Return whether the host has left a folder of its own in the user's home."""
        folders = [self.under_home(folder) for folder in self.found_by or [self.user]]
        return any(map(os.path.isdir, [*folders, Path.home() / f".{self.id}"]))


_XDG = ("XDG_CONFIG_HOME", ".config")
_OPENCODE = "{.opencode,~/.config/opencode}"
_KILO = "{.kilo,.kilocode,~/.config/kilo}"

# These come first in a page's chooser, and are the only ones in each bundle's instructions.
COMMON_HOSTS = (
    Host(
        "claude-code",
        "Claude Code",
        ".claude",
        ".claude",
        moved_by=("CLAUDE_CONFIG_DIR", ".claude"),
        switch='settings.json: "skillOverrides": {"NAME": "off"}',
        tried="2.1.358",
        loads_plugins=True,
        commands=".claude/commands/**/*.md",
        agents=".claude/agents/**/*.md",
        settings=".claude/settings.json ./.claude/settings.local.json ./.mcp.json ~/.claude.json",
    ),
    Host(
        "codex",
        "Codex",
        ".agents",
        ".agents",
        moved_by=("CODEX_HOME", ".codex"),
        switch='config.toml: [[skills.config]] name = "NAME", enabled = false',
        tried="0.177.4",
        found_by=(".codex",),
        skills=".codex/skills",
        agents=".codex/agents/**/*.toml",
        settings=".codex/{config.toml,hooks.json}",
    ),
    Host(
        "gemini",
        "Gemini CLI",
        ".gemini",
        ".gemini",
        moved_by=("GEMINI_CLI_HOME", ""),
        switch="gemini skills disable NAME --scope user",
        tried="0.72.0",
        in_skills_cli="gemini-cli",
        skills=".agents/skills",
        commands=".gemini/commands/**/*.toml",
        agents=".gemini/agents/**/*.md",
        settings=".gemini/settings.json",
    ),
    Host(
        "opencode",
        "OpenCode",
        ".config/opencode",
        ".opencode",
        moved_by=_XDG,
        switch='opencode.json: "permission": {"skill": {"NAME": "deny"}}',
        tried="1.19.5",
        skills=_OPENCODE + "/{skill,skills} {.agents,.claude}/skills",
        commands=_OPENCODE + "/{command,commands}/**/*.md",
        agents=_OPENCODE + "/{agent,agents,mode,modes}/**/*.md",
        plugins=_OPENCODE + "/{plugin,plugins,tool,tools}/*.{js,ts}",
        settings="{.,.opencode,~/.config/opencode}/opencode.{json,jsonc}",
    ),
    Host(
        "copilot",
        "GitHub Copilot",
        ".copilot",
        ".github",
        moved_by=("COPILOT_HOME", ".copilot"),
        switch="copilot skill disable NAME",
        tried="1.0.102",
        in_skills_cli="github-copilot",
        skills=".agents/skills ./.claude/skills",
        commands="./.github/prompts/**/*.prompt.md ./.claude/commands/**/*.md",
        agents="{./.github,./.claude,~/.copilot}/agents/**/*.md ./.github/chatmodes/*.md",
        plugins="{./.github,~/.copilot}/extensions/**/*.{js,cjs,mjs}",
        hooks="./.github/hooks/**/*.json",
        settings="./{.github/copilot,.claude}/settings{,.local}.json ./.github/{mcp,lsp}.json "
        "./.vscode/mcp.json ~/.copilot/{settings,mcp-config}.json",
    ),
    Host(
        "qwen",
        "Qwen Code",
        ".qwen",
        ".qwen",
        moved_by=("QWEN_HOME", ".qwen"),
        switch='settings.json: "skills": {"disabled": ["NAME"]}',
        tried="0.24.4",
        in_skills_cli="qwen-code",
        skills=".agents/skills",
        commands=".qwen/commands/**/*.{md,toml} .qwen/workflows/*.js",
        agents=".qwen/agents/**/*.md",
        settings=".qwen/settings.json ./.mcp.json",
    ),
    Host(
        "cursor",
        "Cursor",
        ".cursor",
        ".cursor",
        skills="{.agents,.claude,.codex}/skills",
        commands=".cursor/commands/**/*.md",
        agents="{.cursor,.claude,.codex}/agents/**/*.md",
        settings=".cursor/{hooks,mcp}.json",
    ),
    Host(
        "kimi",
        "Kimi Code",
        ".kimi-code",
        ".kimi-code",
        moved_by=("KIMI_CODE_HOME", ".kimi-code"),
        in_skills_cli="kimi-code-cli",
        skills=".agents/skills {.agents,.kimi-code}/skills/*.md",
        agents="{.agents,.kimi-code}/agents/**/*.md",
        settings=".kimi-code/mcp.json ~/.kimi-code/config.toml",
    ),
    Host(
        "trae",
        "Trae",
        ".trae",
        ".trae",
        commands=".trae/commands/**/*.md",
        settings="./.trae/mcp.json",
    ),
    Host(
        "trae-cn",
        "Trae CN",
        ".trae-cn",
        ".trae",
        commands="./.trae/commands/**/*.md",
        settings="./.trae/mcp.json",
    ),
    Host(
        "codebuddy",
        "CodeBuddy",
        ".codebuddy",
        ".codebuddy",
        skills=".agents/skills",
        commands=".codebuddy/commands/**/*.md",
        agents=".codebuddy/agents/**/*.md",
        settings=".codebuddy/settings{,.local}.json ./.mcp.json ~/.codebuddy/.mcp.json",
    ),
)

# By title. docs/tested.md says what each row was checked against.
_MORE_HOSTS = (
    Host(
        "amp",
        "Amp",
        ".config/agents",
        ".agents",
        moved_by=_XDG,
        found_by=(".config/amp",),
        settings="{./.amp,~/.config/amp}/settings.{json,jsonc}",
    ),
    Host(
        "antigravity",
        "Antigravity",
        ".gemini/config",
        ".agents",
        found_by=(".gemini/config", ".gemini/antigravity"),
        skills="./.agent/skills ~/.gemini/{antigravity,antigravity-cli}/skills",
        commands="./{.agent,.agents}/workflows/**/*.md ~/.gemini/antigravity/global_workflows/*.md",
        settings="{./.agents,~/.gemini/config}/{hooks,mcp_config}.json",
    ),
    Host("augment", "Augment", ".augment", ".augment"),
    Host(
        "cline",
        "Cline",
        ".agents",
        ".agents",
        found_by=(".cline",),
        skills=".cline/skills ./{.clinerules,.claude}/skills",
        commands="{.cline,./.clinerules}/workflows/**/*",
        agents=".cline/agents/**/*",
        plugins=".cline/plugins/**/*.{js,ts}",
        hooks="{.cline,./.clinerules}/hooks/*",
        settings="~/.cline/data/settings/cline_mcp_settings.json",
    ),
    Host("continue", "Continue", ".continue", ".continue"),
    Host("crush", "Crush", ".config/crush", ".crush"),
    Host("devin", "Devin for Terminal", ".config/devin", ".devin", moved_by=_XDG),
    Host(
        "droid",
        "Droid",
        ".factory",
        ".agents",
        skills="./{.factory,.agent}/skills",
        commands=".factory/commands/**/*",
        agents=".factory/droids/**/*.md",
        settings=".factory/{settings,settings.local,hooks,hooks/hooks,mcp}.json",
    ),
    Host("goose", "Goose", ".config/goose", ".goose", moved_by=_XDG),
    Host("grok", "Grok Build", ".grok", ".grok", moved_by=("GROK_HOME", ".grok")),
    Host(
        "hermes",
        "Hermes",
        ".hermes",
        ".hermes",
        moved_by=("HERMES_HOME", ".hermes"),
        in_skills_cli="hermes-agent",
    ),
    Host("iflow", "iFlow CLI", ".iflow", ".iflow", in_skills_cli="iflow-cli"),
    Host("junie", "Junie", ".junie", ".junie"),
    Host(
        "kilo",
        "Kilo Code",
        ".kilo",
        ".agents",
        moved_by=_XDG,
        skills=_KILO + "/{skill,skills}",
        commands=_KILO + "/{command,commands,workflows}/**/*.md",
        agents=_KILO + "/{agent,agents}/**/*.md",
        settings="{.,.kilo,.kilocode,~/.config/kilo}/{kilo,opencode}.{json,jsonc}",
    ),
    Host(
        "kiro",
        "Kiro",
        ".kiro",
        ".kiro",
        in_skills_cli="kiro-cli",
        commands=".kiro/prompts/**/*.md",
        agents=".kiro/agents/**/*.{json,md}",
        hooks=".kiro/hooks/*",
        settings=".kiro/settings/mcp.json",
    ),
    Host("lingma", "Lingma", ".lingma", ".lingma"),
    Host("mistral-vibe", "Mistral Vibe", ".vibe", ".vibe", moved_by=("VIBE_HOME", ".vibe")),
    Host("openclaw", "OpenClaw", ".openclaw", "."),
    Host("openhands", "OpenHands", ".openhands", ".openhands"),
    Host(
        "pi",
        "Pi",
        ".agents",
        ".agents",
        found_by=(".pi/agent",),
        skills="{./.pi,~/.pi/agent}/skills{,/*.md}",
        commands="{./.pi,~/.pi/agent}/prompts/**/*.md",
    ),
    Host("qoder", "Qoder", ".qoder", ".qoder"),
    Host("qoder-cn", "Qoder CN", ".qoder-cn", ".qoder"),
    Host(
        "roo",
        "Roo Code",
        ".roo",
        ".roo",
        skills=".roo/skills-*",
        commands=".roo/commands/**/*.md",
        settings="./.roo/mcp.json",
    ),
    Host("rovodev", "Rovo Dev", ".rovodev", ".rovodev"),
    Host("tabnine", "Tabnine CLI", ".tabnine/agent", ".tabnine/agent", in_skills_cli="tabnine-cli"),
    Host("warp", "Warp", ".agents", ".agents", found_by=(".warp",)),
    Host(
        "windsurf",
        "Windsurf",
        ".codeium/windsurf",
        ".windsurf",
        skills=".agents/skills",
        commands="./{.windsurf,.devin}/workflows/**/*.md ~/.codeium/windsurf/global_workflows/*.md",
        settings="{./.windsurf,./.devin,~/.codeium/windsurf}/{hooks,mcp_config}.json",
    ),
    Host("zed", "Zed", ".agents", ".agents", moved_by=_XDG, found_by=(".config/zed",)),
    Host("zencoder", "Zencoder", ".zencoder", ".zencoder"),
)

HOSTS = {host.id: host for host in (*COMMON_HOSTS, *_MORE_HOSTS)}
PLUGIN_HOSTS = tuple(host.id for host in HOSTS.values() if host.loads_plugins)
