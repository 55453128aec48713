"""A catalog with every kind of page, a reader for built pages, and real Chromium."""

import base64
from html.parser import HTMLParser
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import sync_playwright

from support import Sources

PIXEL = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
)
FILLER = "Words to scroll past.\n\n" * 40
ALERTS = "".join(
    f"> [!{kind}]\n> Mind this.\n\n" for kind in ("NOTE", "TIP", "IMPORTANT", "WARNING", "CAUTION")
)
RICH = f"""\
# Air inventory

See the [layout](references/layout.md) and a note.[^1] <!-- hidden -->

![A map](map.png) [![Build](https://example.org/badge.svg)](https://example.org/)

## Prepare

- [x] Done
- [ ] Not yet

| Sector | {"unbroken_" * 20} |
|---|--:|
| `power` | 1 |

{ALERTS}
```python
def total(rows):  # {"a long comment " * 20}
    return sum(rows) + 1 or "none"
```

{FILLER}
## Kiln dust

{FILLER}
[^1]: The note.
"""
CHINESE = f"""\
---
description: 编制大气排放清单。
---
# 大气排放清单

## 准备

{FILLER}
## 窑尘

{FILLER}
"""
CATEGORIES = "categories: {Filler Text: {en: Filler, zh: 填充}}\n"
SPARE = "{dataset_id: spare, name: Spare, domain: air, description: Unlisted.}"
TOOL = """\
schema_version: 1
tool_id: total_up
title: {en: Total up, zh: 汇总}
description: Adds the rows of a table.
category: accounting
skill_id: inventory
owner_role: maintainer
implementation_status: implemented
registration_status: registered
entrypoint:
  kind: python_script
  path: skills/inventory/scripts/total.py
  argument_bindings: {table: %s}
input_schema:
  type: object
  properties: {table: {type: string, description: The rows to add., minLength: 1}}
  required: [table]
  additionalProperties: false
output_schema:
  type: object
  properties:
    sums: {type: array, items: {type: object, properties: {tonnes: {type: number}}}}
authentication: {method: none}
effects: {reads: [table], writes: [], network: true}
documentation: skills/inventory/SKILL.md
execution: {enabled: true, adapter: total, path_parameters: {table: input_file}}
"""
METHODS = """\
schema_version: 2
methods:
  - method_id: accounting
    title: {en: Accounting, zh: 核算}
    description: Uses the inventory to find totals.
    document: accounting.md
    skills: [skills/inventory/SKILL.md]
    tool_ids: [total_up]
    research_question: How much was emitted?
    scientific_evidence:
      - {level: synthetic_verified, date: 2026-11-02, reference: methods/accounting.md}
"""
DATASETS = """\
skill_id: inventory
layer: observations
skill_path: skills/inventory
datasets:
  - {dataset_id: factors, name: Factors, domain: air, description: By fuel., formats: [csv, zip]}
"""


def write_showcase(sources):
    def inventory(version, more=""):
        metadata = "metadata: {category: air, tags: [tonnage], aliases: [old-inventory]}\n"
        sources.skill("inventory", RICH, version=version, header=metadata + more)

    sources.settings("title: {en: Lab, zh: 实验室}\npage_size: 20\npublish: all\n" + CATEGORIES)
    inventory("1.0.0")
    for path, content in {
        "skills/inventory/SKILL_ZH.md": CHINESE,
        "skills/inventory/references/layout.md": "# Layout\n\n[Back](../SKILL.md#prepare)\n",
        "skills/inventory/map.png": PIXEL,
        "skills/inventory/scripts/total.py": "print(1)\n",
        "skills/inventory/datasets.yaml": DATASETS,
        "catalog/tools/total_up.yaml": TOOL % "--table",
        "catalog/datasets/spare.yaml": SPARE,
        "catalog/home.md": "Welcome to the [inventory](../skills/inventory/SKILL.md).\n",
        "methods/index.yaml": METHODS,
        "methods/accounting.md": "# Accounting\n\nMultiply.\n",
    }.items():
        sources.write(path, content)
    gone = sources.skill("gone", version="1.0")
    sources.skill("shaky", version="1.0")
    sources.create_key()
    sources.release()

    inventory("1.1.0", "allowed-tools: Bash(curl:*)\nlicense: MIT\n")
    sources.write("catalog/tools/total_up.yaml", TOOL % "--rows" + "migration: Say --rows now.\n")
    sources.skill("shaky", "Worse.\n", version="2.0")
    sources.release()
    sources.yank("shaky@2.0", reason="It deletes the input.")
    gone.unlink()
    for number in range(40):
        category = ("filler-text", "filler_text")[number % 2]
        sources.skill(f"filler-{number:02}", header=f"metadata: {{category: {category}}}\n")
    sources.commit()
    sources.build()


@pytest.fixture(scope="session")
def _built_once():
    return []


@pytest.fixture
def showcase(_built_once, tmp_path_factory, cli):
    """Built by the first test that asks, in its scratch home. No test may change it."""
    if not _built_once:
        write_showcase(sources := Sources(tmp_path_factory.mktemp("showcase") / "lab", cli))
        _built_once.append(sources)
    return _built_once[0]


@pytest.fixture
def pixel():
    return PIXEL


class Html(HTMLParser):
    def __init__(self, source):
        super().__init__()
        self.source, self.text, self._tags = source, "", []
        self.feed(source)

    def handle_starttag(self, tag, attributes):
        self._tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data

    def values(self, tag, attribute):
        return [one[attribute] for name, one in self._tags if name == tag and attribute in one]

    @property
    def article(self):
        return Html(
            self.source.partition("<article")[2].partition("</article>")[0].partition(">")[2]
        )


@pytest.fixture
def read():
    """Parse a built page, without a browser."""
    return lambda sources, page: Html((sources.site / page / "index.html").read_text("utf-8"))


# For one module only: Playwright's event loop would be in the way of other tests' own.
@pytest.fixture(scope="module")
def _launch(peer):
    peer("chromium")  # Without it, Playwright need not start.
    with sync_playwright() as playwright:
        browsers = {}

        def launch(program):
            if not browsers:
                browsers[program] = playwright.chromium.launch(executable_path=program)
            return browsers[program]

        yield launch


@pytest.fixture
def visit(_launch, peer, serve):  # Servers outlive the pages, which may still be fetching.
    """Open an address. A console error or a request to another origin fails the test."""
    browser = _launch(peer("chromium"))
    contexts, faults = [], []

    def open_page(address, *, tolerating=None, **options):
        context = browser.new_context(permissions=["clipboard-read", "clipboard-write"], **options)
        contexts.append(context)
        context.set_default_timeout(15_000)
        page = context.new_page()

        def on_message(message):
            if message.type == "error" and not (tolerating and tolerating in message.text):
                faults.append(message.text)

        def on_request(request):
            if urlsplit(request.url.removeprefix("blob:")).netloc != urlsplit(address).netloc:
                faults.append(request.url)

        page.on("console", on_message)
        page.on("request", on_request)
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.goto(address)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert faults == []


@pytest.fixture
def address(showcase, serve):
    """The showcase, under a sub-path."""
    return serve(showcase.site)


@pytest.fixture
def copy():
    """Press the copy button of a command, and return what the clipboard then holds."""

    def press(command):
        command.get_by_role("button").click()
        command.get_by_role("button", name="Copied").wait_for()
        return command.page.evaluate("navigator.clipboard.readText()")

    return press
