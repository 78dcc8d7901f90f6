"""The parsers that we wrote: any input gives a value or a SamestreamError, and soon.

SAMESTREAM_TEST_EXAMPLES=100 tries a hundred times as many, and new ones at each run.
"""

import base64
import io
import json
import os
import string
import tarfile
import tempfile
import time
from contextlib import contextmanager, suppress
from datetime import date
from gzip import compress
from pathlib import Path
from zoneinfo import ZoneInfo

import msgspec
import pytest
import tomlkit
from hypothesis import example, given, settings
from hypothesis import strategies as st
from msgspec import inspect

import elsewhere
from samestream import SamestreamError
from samestream.core import authority, chain, custody, periods, schedules, styled, terms
from samestream.core.entries import Contract, Draft, Persona, Schedule, View, Want
from samestream.custody import age, bundle, restore
from samestream.home.config import Config
from samestream.home.config_file import may_narrow, parse_config
from samestream.home.contracts import load_contract
from samestream.home.folder import Home
from samestream.importing import jsonl, placing, reading, sources
from samestream.importing.spool import Spool
from samestream.work import skills, times

MORE = int(os.environ.get("SAMESTREAM_TEST_EXAMPLES", 1))
NOW, URL = 1_800_000_000_000, "http://127.0.0.1:9"  # nothing is dialled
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
]
ODD += ["http://[", "http://a:99999", "0001-01-01T00:00+23:59", "9999-12-31T23:59-23:59", "a.b", "${A}", "x" * 300]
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


def as_code(data):
    return base64.b32encode(data + chain.digest_of(b"", data)[:5]).decode()


def tar_of(*members):
    with tarfile.open(fileobj=(packed := io.BytesIO()), mode="w") as tar:
        for name, data, headers in members:
            (info := tarfile.TarInfo(name)).size, info.pax_headers = len(data), headers
            tar.addfile(info, io.BytesIO(data))
    return packed.getvalue()


def check(plain):
    restore.check(io.BytesIO(b"".join(age.encrypted([plain], "word", 1))), "word", lambda _: None)


@tried(70)
@given(
    phrases("in + - : . / , T z am pm h m d w 天 年 月 日 jan feb 29 fri today tomorrow UTC CET 2027 9999 0000"), ZONES
)
def test_times_and_spans(text, zone):
    with bounded():
        assert times.span(times.seconds(text))
    with bounded():
        assert (at := times.instant(text, NOW, zone)) > NOW and times.local(at, zone)


@tried(40)
@given(st.lists(st.sampled_from(["*", "1"]) | phrases("* / - , # L W FEB FRI 31"), min_size=5, max_size=5), ZONES)
def test_cron(fields, zone):
    with bounded():
        schedule = Schedule(cron=times.cron(" ".join(fields), zone, NOW)[0])
        assert times.in_words(schedule, zone) and schedules.following(schedule, NOW, zone) > NOW


@tried(70)
@given(phrases("in of last week may sept 29 feb th , - / . 年 月 日 昨天 1899 1900 2027 2999 9999"), ZONES)
def test_periods(text, zone):
    folded, today = terms.folded(text), date(2027, 3, 1)
    with bounded():
        for days in filter(None, [*periods.named(folded, today)[0], periods.bound(folded, today)]):
            start, end = periods.span(days, zone)
            assert start < end


@tried(40)
@given(phrases("run host = ' \" \\ a.org $ #"), st.text(string.printable[:95]))
def test_grants(text, value):
    with bounded():
        assert (want := authority.parsed(text)) is None or isinstance(authority.named(want), str)
    assert authority.parsed(authority.named(want := Want("run", {"command": value}))) == want


@tried(40)
@given(st.data())
def test_the_codes_of_a_move(data):
    ticket = custody.Ticket("0" * 16, "attic", "attic:7733", "f" * 16)
    mistyped = damaged(custody.as_code(ticket).encode(), data.draw).decode(errors="surrogateescape")
    assert custody.from_code(mistyped, custody.Ticket) in (None, ticket)
    forged = damaged(json.dumps(mutated(msgspec.to_builtins(ticket), data.draw)).encode(), data.draw)
    for kind in (custody.Ticket, custody.Slip):
        custody.from_code(as_code(forged), kind)


@tried(40)
@given(st.sampled_from([0, age.CHUNK, age.CHUNK + 1]), st.data())
def test_an_age_file_opens_whole_or_not_at_all(size, data):
    whole = b"".join(age.encrypted([plain := b"x" * size], "word", 1))
    cut = data.draw(st.sampled_from([200, len(whole)]))
    changed = damaged(whole[:cut], data.draw) + whole[cut:]
    with bounded():
        if not age.is_ours(io.BytesIO(changed)):  # whose key takes long to work out
            assert b"".join(age.decrypted(io.BytesIO(changed), "word")).rstrip(b"\0") == plain and changed == whole


@tried(40)
@given(st.data())
def test_a_bundle_from_someone_with_the_passphrase(data):
    entry, content = chain.link(chain.NOTHING, Draft(Persona("0" * 64)), View(0, "shared"), NOW, bytes(16), 1)
    manifest = msgspec.to_builtins(bundle.Manifest(1, "id", custody.version(entry), "attic", NOW))
    page = json.loads(b"".join(bundle.page([(entry, content)]).blocks))
    values = {bundle.OPENING: manifest, "ledger/1.jsonl": page, bundle.KEY: "00", bundle.MANIFEST: manifest}
    name, headers = data.draw(st.sampled_from(list(values))), {}
    if (level := data.draw(st.sampled_from(["json", "header", "tar", "gzip"]))) == "json":
        values[name] = mutated(values[name], data.draw)
    elif level == "header":
        field = data.draw(st.sampled_from(["path", "mtime", "size", "GNU.sparse.map", "GNU.sparse.realsize"]))
        headers[name] = {field: data.draw(st.sampled_from(ODD)).replace("\ud800", "\udc80")}
    tar = tar_of(*((n, json.dumps(v, separators=",:").encode(), headers.get(n, {})) for n, v in values.items()))
    plain = compress(damaged(tar, data.draw) if level == "tar" else tar)
    with bounded():
        check(damaged(plain, data.draw) if level == "gzip" else plain)
        pytest.fail("it is not signed")


@tried(50)
@given(shaped(inspect.type_info(Config)), st.booleans(), st.data())
def test_a_config(table, whole, data):
    text = tomlkit.dumps(table).encode(errors="replace")
    text = (text if whole else damaged(text, data.draw)).decode(errors="replace")
    with bounded():
        may_narrow(text, "")
        config = parse_config(text, Path("config.toml"))
        assert config.offered and isinstance((config.key_names, config.zone, config.server.address), tuple)
        assert all(each.dearness >= 0 and each.assumed_window for each in config.models.values())


YAML = phrases("description: scope: name: ttl_minutes: session [ ] { } , - ? : &a *a !!int ! % | > ' \" \\U \\x .5 e")


@tried(50)
@given(shaped(inspect.type_info(Contract)), YAML, st.data())
def test_a_contract(tmp_path_factory, given_terms, text, data):
    path = tmp_path_factory.getbasetemp() / "contract.yaml"
    for each in (json.dumps(mutated({"trust_contract": given_terms}, data.draw)), f"trust_contract:\n  {text}"):
        path.write_bytes(each.encode(errors="surrogatepass"))
        with bounded():
            assert msgspec.json.encode(load_contract(path, path.parent))
    with bounded():
        load_contract(text, path.parent)


@tried(40)
@given(YAML)
@example("\\Uffffffff")
@example("\\ud83d\\udc1d \\ud83d")
def test_a_skills_front_matter(text):
    text = text.replace("\ud800", "")  # no file that is read has one
    for front in (text, f"description: {text}", f'description: "{text}"'):
        with bounded():
            assert skills._description(f"---\n{front}\n---\n").encode()


@tried(40)
@given(phrases("* ** ` ``` ~~ [ ]( ) < > # - 1. | --- ! & 🦦 a http://a.org"), st.integers(4, 30))
def test_markdown_for_a_chat_app(text, longest):
    with bounded():
        parts = styled.split(styled.rendered(text.replace("\ud800", "")[:300]), longest, 3)
        assert all(styled.units(part.text) <= longest and len(part.spans) <= 3 for part in parts)


@tried(40)
@given(phrases("2027 - / : . T Z + 年 月 jan pm UTC EST 1700000000"), st.data())
def test_a_line_of_history(at, data):
    line = {"id": 1, "at": at, "speaker": "owner", "text": "Hello."}
    for each in (line, mutated(line | {"at": "2027-01-01"}, data.draw)):
        with bounded(), tempfile.TemporaryFile() as file:
            list((spool := Spool(file)).fill(jsonl.read(io.StringIO(json.dumps(each)), "talk"), by_date=False))
            assert spool.span


def test_what_is_too_large_or_too_deep(tmp_path):
    """Which chance seldom comes upon."""
    for text in ("[server]\nport = " + "9" * 5000, "[models.a]\ntimeout = " + "9" * 400):
        with pytest.raises(SamestreamError):
            parse_config(text, tmp_path)
    with pytest.raises(SamestreamError):
        load_contract("~\0", tmp_path)
    deep = b'{"a":' + b"[" * 2000
    assert custody.from_code(as_code(deep), custody.Ticket) is None
    for data, headers in ((deep, {}), (b"{}", {"mtime": "1e999"})):
        with pytest.raises(SamestreamError):
            check(compress(tar_of((bundle.OPENING, data, headers))))


@pytest.fixture(scope="module")
def others(tmp_path_factory):
    """Each file of each other agent's home, and of two exports."""
    root, said = tmp_path_factory.mktemp("others"), {"uuid": "1", "sender": "human", "text": "Hi", "created_at": 1e9}
    elsewhere.openclaw(root / ".openclaw", URL, URL), elsewhere.dsh(root / ".dsh")
    elsewhere.hermes(root / ".hermes", URL), elsewhere.nanobot(root / ".nanobot", URL)
    elsewhere.write(root, {
        "chatgpt/conversations.json": [elsewhere.chat("Hi", "Hello")],
        "claude/conversations.json": [{"uuid": "a", "chat_messages": [said]}],
        "claude/memories.json": [{"conversations_memory": "Bees.", "project_memories": {"a": "Wasps."}}],
    })  # fmt: skip
    elsewhere.zipped(root / "export.zip", {"conversations.json": [elsewhere.chat("Hi")]})
    elsewhere.zipped(root / "home.zip", {"SOUL.md": "Be dry.", "skills/hives/SKILL.md": elsewhere.SKILL})
    config = root / ".openclaw/openclaw.json"  # as plain JSON, to be changed part by part
    config.write_text(config.read_text().partition("\n")[2].replace(",}", "}"))
    return root, sorted(path for path in root.rglob("*") if path.is_file() and path.suffix != ".md")


@tried(25)
@given(st.data())
def test_another_agents_home_or_an_export(others, data):
    root, paths = others
    whole = (path := data.draw(st.sampled_from(paths))).read_bytes()
    changed, source = damaged(whole, data.draw), root / path.relative_to(root).parts[0]
    with suppress(ValueError):
        records = [json.loads(line) for line in whole.splitlines() if line.endswith((b"}", b"]"))]
        changed = elsewhere.lines(*[mutated(each, data.draw) for each in records]) or changed
    path.write_bytes(changed)
    try:
        with bounded(), tempfile.TemporaryFile() as file:
            with sources.opened(source, {}) as found:
                list(Spool(file).fill(found.messages, by_date=True))
            with reading.explaining(source):
                plan = placing.planned(Home(root / "home"), found, {})
            assert msgspec.json.encode([plan.files, plan.jobs, plan.tables, plan.secrets])
    finally:
        path.write_bytes(whole)
