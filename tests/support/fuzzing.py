"""Strategies and checks for the fuzzers of our own parsers.

SAMESTREAM_TEST_EXAMPLES=100 tries a hundred times as many examples, and new ones at each run.
"""

import json
import os
import time
from contextlib import contextmanager
from zoneinfo import ZoneInfo

from hypothesis import settings
from hypothesis import strategies as st
from msgspec import inspect

from samestream import SamestreamError

MORE = int(os.environ.get("SAMESTREAM_TEST_EXAMPLES", 1))
NOW = 1_800_000_000_000
URL = "http://127.0.0.1:9"  # nothing is dialled
ZONES = st.sampled_from([ZoneInfo(name) for name in ("UTC", "Europe/Berlin", "Australia/Lord_Howe")])
ODD = [
    "",
    " ",
    "\0",
    "\n",
    "\ud800",
    "²",
    "٣",
    "İ",
    "-1",
    "9" * 30,
    "9" * 5000,
    "1e999",
    "nan",
    "~nobody",
    "~\0",
    "../x",
    "\\",
    "http://[",
    "http://a:99999",
    "0001-01-01T00:00+23:59",
    "9999-12-31T23:59-23:59",
    "a.b",
    "${A}",
    "x" * 300,
]
SCALARS = st.sampled_from([*ODD, None, True, 0, -1, 2**63, 10**400, 1e308, float("inf"), float("nan")]) | st.text(
    'ab "é雨🦦'
)
VALUES = st.recursive(
    SCALARS, lambda v: st.lists(v, max_size=2) | st.dictionaries(st.text("ab"), v, max_size=2), max_leaves=3
)


def tried(examples):
    return settings(max_examples=examples * MORE, derandomize=MORE == 1)


def phrases(words):
    """Of those words, numbers and odd pieces, with spaces or without."""
    piece = st.sampled_from(words.split()) | st.integers(0, 61).map(str)
    pieces = st.lists(piece | piece.map("{} ".format) | st.sampled_from(ODD), max_size=8)
    return pieces.map("".join)


def prose(words):
    """A few lines, as they are once they have been taken in."""
    return st.lists(phrases(words), max_size=3).map(lambda lines: "\n".join(lines).replace("\ud800", "")[:300])


@contextmanager
def bounded():
    began = time.process_time()
    try:
        yield
    except SamestreamError as error:
        assert str(error)
    assert time.process_time() - began < 3


def damaged(data, draw):
    at = draw(st.integers(0, len(data)))
    return data[:at] + draw(st.binary(max_size=3)) + data[at + draw(st.sampled_from([0, 1, 3, len(data)])) :]


def mutated(value, draw):
    """With one part, at any depth, replaced or left out."""

    def paths(part):
        keys = part.keys() if isinstance(part, dict) else range(len(part)) if isinstance(part, list) else ()
        return [(), *((key, *rest) for key in keys for rest in paths(part[key]))]

    *way, last = 0, *draw(st.sampled_from(paths(value)))
    holder = whole = json.loads(json.dumps([value]))
    for key in way:
        holder = holder[key]
    holder[last] = draw(VALUES)
    if way and draw(st.integers(0, 5)) == 5:
        del holder[last]
    return whole[0]


def shaped(kind):
    """Mostly as the schema wants it, so that the checks behind it are reached."""
    match kind:
        case inspect.StructType(fields=fields):
            needed, rest = ({f.name: shaped(f.type) for f in fields if f.required == each} for each in (True, False))
            some = st.sets(st.sampled_from(sorted(rest)), max_size=3) if rest else st.just(())
            return some.flatmap(lambda names: st.fixed_dictionaries(needed | {n: rest[n] for n in sorted(names)}))
        case inspect.UnionType(types=types):
            return st.one_of(shaped(each) for each in types if not isinstance(each, inspect.NoneType))
        case inspect.DictType(value_type=each):
            return st.dictionaries(st.sampled_from(["a", "main", "run", "a b"]), shaped(each), max_size=2)
        case inspect.ListType(item_type=each):
            return st.lists(shaped(each), max_size=3)
        case inspect.LiteralType(values=values):
            return st.sampled_from(values)
        case inspect.StrType():
            return st.sampled_from([URL, "A", "a", "sh", "-c", "{a}", "UTC", "Europe"]) | st.sampled_from(ODD)
    return st.sampled_from([1, 600, True, 0.5, 0, -1, 2**63, 10**400, 1e308, float("inf"), float("nan")])


YAML = phrases("description: scope: name: ttl_minutes: session [ ] { } , - ? : &a *a !!int ! % | > ' \" \\U \\x .5 e")
