"""Follow the tutorial and the guides in a shell, and compare what they show with what happens.

`python docs/transcripts.py` prints each difference. With `--write`, it puts the real output into
the pages. It uses the `skillchop` on PATH, in a scratch home and a network of its own.

It runs each `sh` block, and each `$ ` line of a `console` block. A command must succeed unless
`echo $?` follows it. A block after `<!-- not run -->` is left out. In a command's output, a line
`...` stands for one or more lines that the page leaves out.
"""

import difflib
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

DOCS = Path(__file__).parent
GUIDES = ("publish", "curate", "project", "research", "lost-key")
PAGES = (DOCS / "tutorial.md", *(DOCS / f"guides/{name}.md" for name in GUIDES))
CHINESE_TUTORIAL = DOCS / "tutorial_ZH.md"

BLOCK = re.compile(r"(?ms)(?<!<!-- not run -->\n)^(```console|```sh)\n(.*?)^```$")
# Not compared: digests, dates, sizes and times, a site's number of files, and the machine.
VARYING = re.compile(
    r"\b[0-9a-f]{7,}\b|\d{4}-\d\d-\d\d[\dT:Z]*|[\d.,]+ ?(?:[KM]i?B|m?s)\b|\d\d+ files|is 3\.[\d.]+"
    r"|CPython 3.*"
)
ELLIPSIS = "...\n"
END_OF_COMMAND = "\x1e"

PRELUDE = """\
exec 2>&1
ip link set lo up
trap 'kill $(jobs -p)' EXIT
git config --global user.name You
git config --global user.email you@example.org
git config --global init.defaultBranch main
report() { local code=$?; printf '\\036%s\\036' $code; return $code; }
"""
WAIT_FOR_THE_SERVER = """
for attempt in {1..200}; do : 2>/dev/null </dev/tcp/127.0.0.1/8000 && break; sleep 0.05; done"""


def commands_in(block: re.Match[str]) -> list[str]:
    """Return the commands of a block. A script counts as one command."""
    opening, body = block.groups()
    if opening == "```console":
        return re.findall(r"(?m)^\$ (.*)", body)
    return [body.rstrip()]


def run(commands: list[str]) -> list[str]:
    """Run the commands in one shell, and return what each printed."""
    script = PRELUDE
    for command in commands:
        waiting = WAIT_FOR_THE_SERVER if command.endswith("&") else ""
        script += f"{command}{waiting}\nreport\n"
    with tempfile.TemporaryDirectory() as home:
        printed = subprocess.run(
            ["unshare", "--map-root-user", "--net", "bash", "-c", script],
            cwd=home,
            env={"HOME": home, "PATH": os.environ["PATH"], "LANG": "C.UTF-8"},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            encoding="utf-8",
        ).stdout
    printed = printed.replace(home, "/home/you")
    parts = re.sub(r"\b([0-9a-f]{12})[0-9a-f]{52}\b", r"\1...", printed).split(END_OF_COMMAND)
    outputs, exit_codes = parts[:-1:2], parts[1::2]
    steps = zip(commands, [*commands[1:], ""], outputs, exit_codes, strict=True)
    for command, next_command, output, exit_code in steps:
        if exit_code != "0" and next_command != "echo $?":
            sys.exit(f"$ {command}\n{output}exited with {exit_code}")
    return outputs


def is_true(shown: str, real: str) -> bool:
    """Say whether the output that a page shows is the real one, less the lines that it omits."""
    lines = VARYING.sub("*", shown).splitlines(keepends=True)
    pattern = "".join(r"(?:.*\n)+" if line == ELLIPSIS else re.escape(line) for line in lines)
    return bool(re.fullmatch(pattern, VARYING.sub("*", real)))


def true_pages() -> dict[Path, str]:
    """Return the text of each page, with the output that its commands really print."""
    texts = {page: page.read_text("utf-8") for page in PAGES}
    blocks = [block for text in texts.values() for block in BLOCK.finditer(text)]
    outputs = iter(run([command for block in blocks for command in commands_in(block)]))

    def with_output(block: re.Match[str]) -> str:
        shown_outputs = re.split(r"(?m)^\$ .*\n", block[2])[1:] or [""]
        transcript = ""
        for command, shown in zip(commands_in(block), shown_outputs, strict=True):
            real = next(outputs)
            transcript += f"$ {command}\n{shown if is_true(shown, real) else real}"
        return f"```console\n{transcript}```" if block[1] == "```console" else block[0]

    texts = {page: BLOCK.sub(with_output, text) for page, text in texts.items()}
    english_blocks = BLOCK.finditer(texts[PAGES[0]])
    chinese = CHINESE_TUTORIAL.read_text("utf-8")
    texts[CHINESE_TUTORIAL] = BLOCK.sub(lambda _: next(english_blocks)[0], chinese)
    if next(english_blocks, None):
        sys.exit(f"{CHINESE_TUTORIAL.name} lacks a step of the tutorial")
    return texts


def main() -> int:
    """Print or mend the pages that differ, and return the exit code."""
    exit_code = 0
    for page, true_text in true_pages().items():
        shown, real = (VARYING.sub("*", text) for text in (page.read_text("utf-8"), true_text))
        if shown == real:
            continue
        if "--write" in sys.argv:
            page.write_text(true_text, "utf-8")
            continue
        lines = shown.splitlines(keepends=True), real.splitlines(keepends=True)
        sys.stdout.writelines(difflib.unified_diff(*lines, page.name, "the real output"))
        exit_code = 1
    return exit_code


if __name__ == "__main__":
    sys.exit(main())
