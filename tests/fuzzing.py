"""Seeded changes to a valid file. `FUZZ_ROUNDS=200000` makes each fuzz test a long run."""

import json
import random
from contextlib import suppress

from skillchop.errors import SkillchopError
from skillchop.formats import yaml
from support import FUZZ_ROUNDS

PIECES = [
    *(b"\n", b"\r", b"---\n", b": ", b"- ", b"  ", b"\t", b"[", b"]", b"{", b"}", b'"', b"'", b"#"),
    *(b"&a ", b"*a", b"!!x ", b"? ", b",", b"\\ud800", b"\\U99999999", b"\0", b"%"),
    *map(str.encode, "\u2028\ufeff汉"),
    *(b"\xff\xff\xff\xff", b"\0\0\0\0", b"<li>", b"</p>", b"<a id='x'>"),
]
VALUES = [None, True, -1, 1.0, 2**70, "", "x", "../x", "\0", [], [[]], ["x"], {}, {"x": {}}]


def damaged(data, chance):
    for _ in range(chance.randint(1, 4)):
        # A zip keeps its structure at the end, and a header at the start.
        start = chance.choice(
            [chance.randrange(len(data) + 1), max(0, len(data) - chance.randrange(700))]
        )
        piece = chance.choice([chance.choice(PIECES), chance.randbytes(1), b""])
        data = data[:start] + piece + data[start + chance.choice([len(piece), len(piece), 0, 9]) :]
    return data


def reshaped(value, chance):
    """The same JSON value, with one part of it replaced or removed."""
    if not value or not isinstance(value, dict | list) or chance.random() < 0.08:
        return chance.choice(VALUES)
    value = value.copy()
    key = chance.choice(list(value) if isinstance(value, dict) else range(len(value)))
    if chance.random() < 0.1:
        del value[key]
    else:
        value[key] = reshaped(value[key], chance)
    return value


def reshaped_object(value, chance):
    return changed if isinstance(changed := reshaped(value, chance), dict) else {}


def changed_json(value, chance):
    """The bytes of a JSON value, damaged or reshaped."""
    if chance.random() < 0.5:
        return damaged(json.dumps(value).encode(), chance)
    return json.dumps(reshaped(value, chance)).encode()


def changed_yaml(data, chance):
    """A YAML file, damaged or reshaped. JSON is YAML too."""
    if chance.random() < 0.5:
        return damaged(data, chance)
    return json.dumps(reshaped(yaml.parse(data.decode(), "").typed, chance)).encode()


def assert_accepts_some(read):
    """Run `read` on each round. If it refused all or none, the rounds would show little."""
    accepted = 0
    for chance in rounds():
        with suppress(SkillchopError):
            read(chance)
            accepted += 1
    assert 0 < accepted < FUZZ_ROUNDS


def rounds():
    return map(random.Random, range(FUZZ_ROUNDS))
