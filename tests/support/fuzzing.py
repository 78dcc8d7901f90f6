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
URL = "http://127.0.0.1:9"  # Nothing is dialled: the fuzzers only parse it, or mock the transport.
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
    """Return the settings for a fuzzer that tries so many examples in an ordinary run."""
    return settings(max_examples=examples * MORE, derandomize=MORE == 1)


def phrases(words):
    """Draw a text made of these words, numbers and odd pieces, with spaces or without."""
    piece = st.sampled_from(words.split()) | st.integers(0, 61).map(str)
    pieces = st.lists(piece | piece.map("{} ".format) | st.sampled_from(ODD), max_size=8)
    return pieces.map("".join)


def prose(words):
    """Draw a few lines of such phrases, as they are once the product has taken them in."""
    return st.lists(phrases(words), max_size=3).map(lambda lines: "\n".join(lines).replace("\ud800", "")[:300])


@contextmanager
def bounded():
    """Allow a SamestreamError that has words, and fail if the block takes three seconds of CPU time."""
    began = time.process_time()
    try:
        yield
    except SamestreamError as error:
        assert str(error)
    assert time.process_time() - began < 3


def damaged(data, draw):
    """Return the bytes with a few put in, replaced or cut off."""
    at = draw(st.integers(0, len(data)))
    return data[:at] + draw(st.binary(max_size=3)) + data[at + draw(st.sampled_from([0, 1, 3, len(data)])) :]


def mutated(value, draw):
    """Return a JSON value with one part, at any depth, replaced or left out."""

    def paths(part):
        keys = ()
        if isinstance(part, dict):
            keys = part.keys()
        elif isinstance(part, list):
            keys = range(len(part))
        return [(), *((key, *rest) for key in keys for rest in paths(part[key]))]

    # The copy is wrapped in a list, so that the whole value can be replaced like any part of it.
    whole = json.loads(json.dumps([value]))
    path = [0, *draw(st.sampled_from(paths(value)))]
    *way, last = path
    holder = whole
    for key in way:
        holder = holder[key]
    holder[last] = draw(VALUES)
    if way and draw(st.integers(0, 5)) == 5:
        del holder[last]
    return whole[0]


def shaped(kind):
    """Draw a value that is mostly as the schema wants it, so that the checks behind the schema are reached."""
    match kind:
        case inspect.StructType(fields=fields):
            needed = {field.name: shaped(field.type) for field in fields if field.required}
            rest = {field.name: shaped(field.type) for field in fields if not field.required}
            some = st.sets(st.sampled_from(sorted(rest)), max_size=3) if rest else st.just(())
            return some.flatmap(lambda names: st.fixed_dictionaries(needed | {n: rest[n] for n in sorted(names)}))
        case inspect.UnionType(types=types):
            return st.one_of(shaped(each) for each in types if not isinstance(each, inspect.NoneType))
        case inspect.DictType(value_type=inner):
            return st.dictionaries(st.sampled_from(["a", "main", "run", "a b"]), shaped(inner), max_size=2)
        case inspect.ListType(item_type=inner):
            return st.lists(shaped(inner), max_size=3)
        case inspect.LiteralType(values=values):
            return st.sampled_from(values)
        case inspect.StrType():
            return st.sampled_from([URL, "A", "a", "sh", "-c", "{a}", "UTC", "Europe"]) | st.sampled_from(ODD)
    return st.sampled_from([1, 600, True, 0.5, 0, -1, 2**63, 10**400, 1e308, float("inf"), float("nan")])


YAML = phrases("description: scope: name: ttl_minutes: session [ ] { } , - ? : &a *a !!int ! % | > ' \" \\U \\x .5 e")
