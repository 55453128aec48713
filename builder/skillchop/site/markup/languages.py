"""The patterns that colour source code, for pages (`highlight.py`) and the viewer (`highlight.js`).

Python and JavaScript must read each pattern alike: no named or capturing group, and no look-behind
of varying width. None starts inside a word or a run of spaces. One that is not closed ends with its
line or with the text, so that none backtracks far. The first that matches wins.
"""

from typing import NamedTuple

from skillchop.formats import json

Rule = tuple[str, str]
"""A class and its pattern: `c` comment, `k` keyword, `s` string, `n` name, `f` function."""


class Language(NamedTuple):
    """How one language is coloured."""

    names: str
    """What a fence, a file's suffix or an interpreter calls it, between spaces."""
    rules: tuple[Rule, ...]
    alike: str = ""
    """Languages that the viewer colours in the same way. A page has Pygments for those."""


FENCE = "fence"
"""In place of a class: a fenced block. A language's name there marks a piece in that language."""

_END = r"(?![\s\S])"


def _words(words: str) -> str:
    return rf"\b(?:{'|'.join(words.split())})\b"


def _in_either_case(words: str) -> str:
    return _words(f"{words.upper()} {words}")


def _between(start: str, end: str) -> str:
    return rf"{start}[\s\S]*?(?:{end}|{_END})"


def _quoted(quote: str, line_end: str = r"\n") -> str:
    plain = rf"[^{quote}\\{line_end}]*"
    return rf"{quote}{plain}(?:\\[\s\S]{plain})*{quote}?"


def _after(words: str) -> Rule:
    """Return the rule for the name that one of these keywords defines."""
    behind = "|".join(rf"(?<=\b{word} )" for word in words.split())
    return "f", rf"(?:{behind})[A-Za-z_]\w*"


_HASH_COMMENT = "c", r"#(?<!\S#).*"
_C_COMMENT = "c", r"/(?<![:\\]/)/.*|" + _between(r"/\*", r"\*/")
_MARKUP_COMMENT = "c", _between("<!--", "-->")
_DOUBLE = _quoted('"')
_SINGLE = _quoted("'")
_STRING = "s", rf"{_DOUBLE}|(?<!\w){_SINGLE}"
_TRIPLE = "s", _between('"""', '"""')
_TRIPLE_SINGLE = _between("'''", "'''")
_CHARACTER = "s", rf"{_DOUBLE}|'(?:[^'\\\n]|\\[^'\n]{{0,9}}'?)'"
_NUMBER = "n", r"\b\d\w*(?:\.\d\w*)?"
_CONSTANT = "n", _words("true false null nil undefined True False None TRUE FALSE NULL NA")
_DECORATOR = "f", r"@(?<![\w/]@)[A-Za-z_][\w.]*"
_VARIABLE = "n", r"\$(?:\{[^}\n]*\}?|[A-Za-z_]\w*(?::\w+)?|[\d@#?*!$])"
_CONTROL = "if else for while do break continue return switch case default"
_OBJECTS = f"{_CONTROL} class new this try catch finally throw public private protected static void"
_C_TYPES = "bool char short int long float double const enum"


def _program(keywords: str, defining: str, *first: Rule) -> tuple[Rule, ...]:
    return (*first, _after(defining), ("k", _words(keywords)), _CONSTANT, _NUMBER)


_SHELL = (
    _HASH_COMMENT,
    ("", r"\\."),
    ("s", _quoted('"', line_end="")),
    ("s", r"'[^'\n]*'|'(?<!\w')[^']*'?"),
    _VARIABLE,
    ("n", r"(?<![^\s;])[A-Za-z_]\w*(?==)"),
)
_SHELL_KEYWORDS = "if then elif else fi for in do done while until case esac function return exit"
_SQL_KEYWORDS = """
    add all alter and as asc begin between by case check column commit constraint create cross
    declare default delete desc distinct drop else end exists foreign from function grant group
    having if in index inner insert into is join key left like limit not null offset on or order
    outer over partition primary procedure references return returns right select set table then
    top union unique update using values view when where with
"""

LANGUAGES = (
    Language(
        "python py python3 py3 pyi pyw",
        _program(
            """and as assert async await break class continue def del elif else except finally for
            from global if import in is lambda nonlocal not or pass raise return try while with
            yield""",
            "def class",
            ("c", "#.*"),
            ("s", rf"(?:\b[rbfRBF]{{1,2}})?(?:{_TRIPLE[1]}|{_TRIPLE_SINGLE}|{_DOUBLE}|{_SINGLE})"),
            _DECORATOR,
        ),
    ),
    Language(
        "bash sh shell zsh ksh",
        (*_SHELL, ("k", rf"(?<![^\s;]){_words(f'{_SHELL_KEYWORDS} local export')}(?![^\s;])")),
        alike="fish env makefile mk",
    ),
    Language(
        "dockerfile docker",
        (*_SHELL, ("k", r"^[A-Z]{3,}(?= )|\bAS\b")),
    ),
    Language(
        "powershell pwsh ps1 psm1 psd1",
        (
            ("c", _between("<#", "#>")),
            _HASH_COMMENT,
            ("s", r""""(?:[^"`\n]|`.)*"?|'(?<!\w')[^'\n]*'?"""),
            _VARIABLE,
            ("f", r"\b[A-Z][a-z]+(?:To|From)?-[A-Z]\w+"),
            (
                "k",
                "(?<![^\\s;{}])"
                + _words(f"{_CONTROL} elseif foreach in function param try catch finally throw")
                + r"(?![-./\\])",
            ),
        ),
    ),
    Language(
        "bat batch cmd",
        (
            ("c", r"^[ \t]*(?:@?(?:REM|rem)\b|::).*"),
            ("s", r'"[^"\n]*"?'),
            ("n", r"%%~?\w+|%[A-Za-z_][^%\s]*%|%~?\w+|![A-Za-z_]\w*!"),
            ("f", r"^:\w+"),
            ("k", _in_either_case("call do echo else exist exit for goto if in not set setlocal")),
        ),
    ),
    Language(
        "javascript js jsx mjs cjs node typescript ts tsx mts deno",
        _program(
            f"""{_OBJECTS} abstract as async await const declare delete enum export extends from
            function implements import in instanceof interface keyof let namespace of readonly super
            typeof var yield type(?=\\s\\w) any boolean never number string unknown""",
            "function class interface",
            _C_COMMENT,
            _STRING,
            ("s", _quoted("`", line_end="")),
            ("s", r"/(?:(?<=\(/)|(?<=[=:] /))(?:[^/\\\n]|\\.)+/"),
            ("n", r"(?:(?<=</)|(?<=<)(?<!\w<))[A-Za-z][\w.]*"),
            _DECORATOR,
        ),
    ),
    Language(
        "java",
        _program(
            f"""{_OBJECTS} {_C_TYPES} abstract assert boolean byte extends final implements import
            instanceof interface package permits record sealed super synchronized throws var""",
            "class interface enum record",
            *(_C_COMMENT, _TRIPLE, _CHARACTER, _DECORATOR),
        ),
        alike="groovy dart",
    ),
    Language(
        "kotlin kt kts",
        _program(
            f"""{_OBJECTS} as by companion const enum fun import in interface internal is lateinit
            object open override package sealed suspend val var when data(?=\\sclass)""",
            "fun class interface object",
            *(_C_COMMENT, _TRIPLE, _CHARACTER, _DECORATOR),
        ),
    ),
    Language(
        "scala",
        _program(
            """abstract case catch class def else enum extends final finally for given if implicit
            import lazy match new object override package private protected return sealed throw
            trait try type using val var while with yield""",
            "def class trait object",
            *(_C_COMMENT, _TRIPLE, _CHARACTER, _DECORATOR),
        ),
    ),
    Language(
        "csharp cs c#",
        _program(
            f"""{_OBJECTS} {_C_TYPES} abstract as async await base byte decimal event foreach get in
            init interface internal is lock nameof namespace object out override params partial
            readonly record ref required sealed set string struct typeof using var virtual where
            yield""",
            "class interface enum record struct",
            *(_C_COMMENT, _TRIPLE, ("s", r'@"[^"]*"?'), _CHARACTER),
        ),
    ),
    Language(
        "c h cpp c++ cc hpp cu cuda",
        _program(
            f"""{_OBJECTS} {_C_TYPES} auto constexpr delete extern goto inline namespace nullptr
            operator override signed sizeof struct template typedef typename union unsigned using
            virtual volatile""",
            "class struct enum",
            *(_C_COMMENT, ("c", r"^#.*"), _CHARACTER),
        ),
        alike="proto",
    ),
    Language(
        "go golang",
        _program(
            """if else for break continue return switch case default chan const defer fallthrough
            func go goto import interface map package range select struct type var bool byte error
            float64 int int64 string""",
            "func type",
            *(_C_COMMENT, _CHARACTER, ("s", "`[^`]*`?")),
        ),
    ),
    Language(
        "rust rs",
        _program(
            """as async await break const continue crate dyn else enum fn for if impl in let loop
            match mod move mut pub ref return self Self static struct trait type unsafe use where
            while bool str usize [iuf](?:8|16|32|64)""",
            "fn struct enum trait",
            *(_C_COMMENT, _CHARACTER, ("c", r"#!?\[.*"), ("f", r"\b\w+!(?=[(\[])")),
        ),
    ),
    Language(
        "swift",
        _program(
            f"""{_CONTROL} actor as async await catch class defer enum extension final func guard
            import in init is let override private protocol public self some static struct throw
            throws try var where""",
            "func class struct enum protocol",
            *(_C_COMMENT, _TRIPLE, ("s", _DOUBLE), _DECORATOR),
        ),
        alike="bicep",
    ),
    Language(
        "php",
        _program(
            f"""{_OBJECTS} abstract as const echo elseif extends final fn foreach function
            implements interface match namespace readonly require use""",
            "function class interface",
            *(_C_COMMENT, _HASH_COMMENT, _STRING, _VARIABLE),
        ),
    ),
    Language(
        "",
        _program(
            f"{_CONTROL} begin class def elsif end function in library module my next repeat "
            "require rescue sub then unless use using",
            "def class sub",
            *(_HASH_COMMENT, _STRING),
        ),
        alike="r rscript rb ruby pl perl jl tf",
    ),
    Language(
        "sql",
        (
            ("c", "--.*|" + _between(r"/\*", r"\*/")),
            ("s", r"'[^'\n]*'?"),
            ("k", _in_either_case(_SQL_KEYWORDS)),
            _NUMBER,
        ),
    ),
    Language(
        "json jsonc jsonl json5 geojson",
        (("n", r'"[^"\\\n]*"(?= *:)'), ("s", _DOUBLE), _C_COMMENT, _CONSTANT, _NUMBER),
        alike="ipynb sig",
    ),
    Language(
        "yaml yml",
        (
            _HASH_COMMENT,
            ("n", r"^[ \t]*(?:- )?[\w.$/][\w.$/ -]*(?=:(?: |$))"),
            ("s", rf"""(?:(?<=[:,-] )|(?<=[,\[{{]))(?:{_DOUBLE}|'[^'\n]*'?)"""),
        ),
        alike="cff",
    ),
    Language(
        "toml ini cfg properties editorconfig",
        (
            *(_HASH_COMMENT, ("c", "^;.*"), ("f", r"^\[.*"), ("n", r"^[\w.-]+(?= *=)")),
            *(_TRIPLE, _STRING, _CONSTANT, _NUMBER),
        ),
        alike="conf",
    ),
    Language(
        "html htm xhtml xml svg xsd plist vue svelte",
        (
            _MARKUP_COMMENT,
            ("js", _between(r"<script\b", "(?=</script)")),
            ("css", _between(r"<style\b", "(?=</style)")),
            ("n", r"(?:(?<=<)|(?<=<[/!?]))[A-Za-z][\w:.-]*"),
            ("f", r"""(?<=\s)[\w:.-]+(?==["'])"""),
            ("s", r"""(?<==)(?:"[^"\n]*"?|'[^'\n]*'?)"""),
        ),
    ),
    Language(
        "css scss less",
        (
            _C_COMMENT,
            _STRING,
            ("s", r"\burl\([^()\n]*"),
            ("k", r"@[\w-]+"),
            ("n", r"(?<=[\s{;])[\w-]+(?=: )"),
        ),
    ),
    Language("diff patch", (("s", r"^\+.*"), ("k", "^-.*"), ("n", "^@@.*"))),
    Language(
        "markdown md mdc mdx",
        (
            ("yaml", r"(?<![\s\S])---\r?\n[\s\S]*?^---"),
            *(
                (FENCE, _between(rf"(?:^[ \t]*|(?<=[-*.] )){fence}", rf"^[ \t]*{fence}+"))
                for fence in ("````", "```", "~~~")
            ),
            _MARKUP_COMMENT,
            ("f", r"^#{1,6} .*"),
            ("s", r"!?`[^`\n]+`"),
            ("k", r"^[ \t]*(?:[-*+>]|\d+\.)(?= )"),
            ("n", r"(?<=\])\([^()\n]*\)"),
        ),
    ),
)


def script() -> str:
    """Return the module from which the viewer takes each language's names and rules."""
    rows = [(f"{names} {alike}".split(), rules) for names, rules, alike in LANGUAGES]
    return f"export const LANGUAGES = {json.encode(rows).decode()};\n"
