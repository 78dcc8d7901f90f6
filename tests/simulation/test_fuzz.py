"""The parsers that we wrote: any input gives a value or a SamestreamError, and soon.

SAMESTREAM_TEST_EXAMPLES=100 tries a hundred times as many, and new ones at each run.
"""

import asyncio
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
from types import SimpleNamespace
from zoneinfo import ZoneInfo

import httpx2
import msgspec
import pytest
import tomlkit
from hypothesis import example, given, settings
from hypothesis import strategies as st
from msgspec import inspect

from samestream import SamestreamError
from samestream.channels import commands, telegram
from samestream.channels.discord import messages as discord_reading
from samestream.channels.feishu import posts
from samestream.channels.slack import blocks
from samestream.channels.slack import messages as slack_reading
from samestream.cli.chat import markdown
from samestream.core.channels import discord_markdown, styled_text
from samestream.core.custody import roles
from samestream.core.entries import Contract, EntryDraft, Persona, Schedule, Target, Tokens, View, Want
from samestream.core.identity import handshake
from samestream.core.ledger import chain
from samestream.core.memory import evidence, notes
from samestream.core.recall import periods, terms
from samestream.core.sleep import answers as sleep_answers
from samestream.core.symbols import forms, reports
from samestream.core.trust import snapshots, visits
from samestream.core.work import authority, schedules
from samestream.custody import age, bundle, restore
from samestream.home.config import Config
from samestream.home.config_file import may_narrow, parse_config
from samestream.home.contract_files import load_contract
from samestream.home.folder import Home
from samestream.importers import jsonl, source_files, sources
from samestream.importers import plan as importers_plan
from samestream.importers.spool import Spool
from samestream.models import errors
from samestream.models.endpoint import Endpoint
from samestream.models.model import WIRES
from samestream.models.wire import Answer, ModelError
from samestream.work import skills, times
from samestream.work.actions import web
from support import other_agents
from support.standin import answers
from support.standin.server import FORMATS
from support.standin.wire import Exchange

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


def as_code(data):
    return base64.b32encode(data + chain.digest_of(b"", data)[:5]).decode()


def tar_of(*members):
    with tarfile.open(fileobj=(packed := io.BytesIO()), mode="w") as tar:
        for name, data, headers in members:
            (info := tarfile.TarInfo(name)).size = len(data)
            info.pax_headers = headers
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
        assert (at := times.instant(text, NOW, zone)) > NOW
        assert times.local(at, zone)


@tried(40)
@given(st.lists(st.sampled_from(["*", "1"]) | phrases("* / - , # L W FEB FRI 31"), min_size=5, max_size=5), ZONES)
def test_cron(fields, zone):
    with bounded():
        schedule = Schedule(cron=times.cron(" ".join(fields), zone, NOW)[0])
        assert times.in_words(schedule, zone)
        assert schedules.following(schedule, NOW, zone) > NOW


@tried(70)
@given(phrases("in of last week may sept 29 feb th , - / . 年 月 日 昨天 1899 1900 2027 2999 9999"), ZONES)
def test_periods(text, zone):
    folded = terms.folded(text)
    today = date(2027, 3, 1)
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
    ticket = roles.MoveTicket("0" * 16, "attic", "attic:7733", "f" * 16)
    mistyped = damaged(roles.as_code(ticket).encode(), data.draw).decode(errors="surrogateescape")
    assert roles.from_code(mistyped, roles.MoveTicket) in (None, ticket)
    forged = damaged(json.dumps(mutated(msgspec.to_builtins(ticket), data.draw)).encode(), data.draw)
    for kind in (roles.MoveTicket, roles.HandoverSlip):
        roles.from_code(as_code(forged), kind)


@tried(40)
@given(st.sampled_from([0, age.CHUNK, age.CHUNK + 1]), st.data())
def test_an_age_file_opens_whole_or_not_at_all(size, data):
    whole = b"".join(age.encrypted([plain := b"x" * size], "word", 1))
    cut = data.draw(st.sampled_from([200, len(whole)]))
    changed = damaged(whole[:cut], data.draw) + whole[cut:]
    with bounded():
        if not age.is_ours(io.BytesIO(changed)):  # whose key takes long to work out
            assert b"".join(age.decrypted(io.BytesIO(changed), "word")).rstrip(b"\0") == plain
            assert changed == whole


@tried(40)
@given(st.data())
def test_a_bundle_from_someone_with_the_passphrase(data):
    entry, content = chain.link(chain.NOTHING, EntryDraft(Persona("0" * 64)), View(0, "shared"), NOW, bytes(16), 1)
    manifest = msgspec.to_builtins(bundle.Manifest(1, "id", roles.version(entry), "attic", NOW))
    page = json.loads(b"".join(bundle.page([(entry, content)]).blocks))
    values = {bundle.OPENING: manifest, "ledger/1.jsonl": page, bundle.KEY: "00", bundle.MANIFEST: manifest}
    name = data.draw(st.sampled_from(list(values)))
    headers = {}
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
        assert config.offered
        assert isinstance((config.key_names, config.zone, config.server.address), tuple)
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


@tried(60)
@given(prose("* ** ` ``` ~~ [ ]( ) < > # - 1. | --- ! & &#27; 🦦 a http://a.org"), st.integers(4, 30))
def test_markdown_for_a_chat_app_or_a_terminal(text, longest):
    with bounded():
        parts = styled_text.split(whole := styled_text.rendered(text), longest, 3)
        assert all(styled_text.units(part.text) <= longest and len(part.spans) <= 3 for part in parts)
        assert all(styled_text.units(each) <= 100 for each in discord_markdown.pieces(whole, 100))
        assert all(json.loads(posts.content(each)) for each in posts.split(whole))
        assert all(json.loads(blocks.rich(each)["blocks"]) for each in blocks.parts(text, markdown=True))
        done, rest = markdown.split_finished(text)
        assert text in (rest, f"{done}\n{rest}")
        assert "\0" not in markdown.drawn(text)


@tried(60)
@given(prose("> >>> &gt; ``` < <@ U1 <@&1> <# <! | <a: : \" ' — “ \\ 🦦 a"), st.integers(0, 9), st.integers(0, 9))
def test_a_chat_apps_own_markup_and_commands(text, offset, length):
    slack = slack_reading.EventParser(SimpleNamespace(call=lambda *_, **__: asyncio.sleep(0, {})), "U1")
    quoted = {"text": text, "entities": [{"type": "blockquote", "offset": offset, "length": length}] * 2}
    with bounded():
        heard = asyncio.run(slack.message({"user": "U2", "ts": "1.000001", "text": text}, "C1"))
        discord = discord_reading._own_words(discord_reading._text({"content": text}, {"&1": text}))
        assert msgspec.json.encode([heard, discord, telegram._own_words(quoted)])
        assert commands.parsed(f"/Jobs {text}")[0] == "jobs"


@tried(60)
@given(prose('--- - # ( ) changed until 2027-02-30 , . / .. ~ silt/ .md user I not means 我 。 ? " 「 🦦 ‍ 🏴 bye'))
def test_notes_sentences_and_forms(text):
    today = date(2027, 3, 1)
    with bounded():
        for each in notes.statements(notes.unexpired(text, today)):
            assert notes.is_dated(notes.line(notes.undated(each), today, each).replace("\n", ""))
        path = notes.placed(text, text, ["silt/a/b.md"]) or "user.md"
        assert path in ("user.md", "soul.md", "identity.md") or (notes.is_note(path) and ".." not in path.split("/"))
        notes.front_matter(text)
        notes.subject(text)
        snapshots.gist(text)
        terms.keywords(text)
        evidence.agrees(text, evidence.asserted(text))
        evidence.is_telling(text)
        visits.is_farewell(text)
        reports.picked(reports.SymbolReport(quote=text))
        forms.is_form(text)
        handshake.halves(text)
        assert not (key := forms.key(text)) or forms.holds(key, key)


@tried(40)
@given(phrases("http:// https:// a.org xn-- [ ::1 ] : @ / ? # % . * é"))
def test_the_site_of_a_grant(text):
    for where in ({"host": text}, {"url": text}, {"url": f"http://{text}"}):
        with bounded():
            assert msgspec.json.encode(web.site_facts(where))


@tried(40)
@given(st.data())
def test_a_models_answer_to_a_sleep(data):
    note = {"quote": "I keep bees.", "fact": "Bees.", "note": "bees", "replaces": "", "passing": False}
    symbol = {"form": "🦦", "type": "user_reuse", "quote": "🦦", "positive_affect": True}
    text = json.dumps(mutated({"summary": "So.", "topics": ["a"], "notes": [note], "symbols": [symbol]}, data.draw))
    for each in (text, damaged(text.encode(), data.draw).decode(errors="replace")):
        with bounded():
            assert msgspec.json.encode((dream := sleep_answers.read(each, str)) and sleep_answers.checked(dream, []))


def events_of(api):
    """Of a whole answer, as the stand-in streams it."""
    wire = next(each for path, each in FORMATS.items() if path.endswith(WIRES[api].path))
    body = {"model": "a", "messages": [], "input": [], "stream_options": {"include_usage": True}}
    answer = answers.Answer("So.", [("read", {"path": "a"})], thinking="Hm.")
    text = "".join(each for each in wire.stream(Exchange(body, {}, 9, 99, None, {}), answer) if isinstance(each, str))
    return [json.loads(line.removeprefix("data: ")) for line in text.split("\n") if line.startswith(("data: {", "{"))]


@pytest.mark.parametrize("api", ["openai", "responses", "anthropic", "ollama"])
@tried(40)
@given(st.data())
def test_a_providers_stream(api, data):
    """What is read as an answer can be put on the ledger."""
    form = "{}\n" if api == "ollama" else "data: {}\n\n"
    events = events_of(api)
    events[at] = mutated(events[at := data.draw(st.integers(0, len(events) - 1))], data.draw)
    stream = "".join(form.format(json.dumps(each)) for each in events).encode()
    stream = damaged(stream, data.draw) if data.draw(st.integers(0, 4)) == 4 else stream
    response = httpx2.Response(200, headers={"content-type": "text/event-stream"}, content=stream)
    endpoint = Endpoint(WIRES[api], URL, 60)
    answer = Answer()
    target = Target(api, "a", 9000, True, False)
    endpoint._client = httpx2.AsyncClient(transport=httpx2.MockTransport(lambda _: response))
    with bounded():
        try:
            asyncio.run(endpoint.stream(b"{}", None, answer))
        except ModelError as error:
            assert msgspec.json.encode(error.detail)
        else:
            read = answer.text, answer.native(target), answer.tool_calls(target, str)
            assert msgspec.json.encode(read)
            msgspec.json.decode(msgspec.json.encode(answer.tokens), type=Tokens | None)


@tried(40)
@given(phrases("Mon, Jan 2027 9999 00:00 23:59:60 GMT +9999 - . ,"), st.sampled_from([200, 402, 429, 500]), st.data())
def test_a_providers_error(retry_after, status, data):
    body = json.dumps(mutated([{"error": {"message": "No.", "code": 429}}], data.draw))
    for each in (retry_after, f"Mon, 1 Jan {retry_after} 00:00 GMT", f"Mon, 1 Jan 2027 {retry_after}"):
        with bounded():
            assert msgspec.json.encode(errors.from_response(status, {"retry-after": each}, body).detail)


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
    assert roles.from_code(as_code(deep), roles.MoveTicket) is None
    for data, headers in ((deep, {}), (b"{}", {"mtime": "1e999"})):
        with pytest.raises(SamestreamError):
            check(compress(tar_of((bundle.OPENING, data, headers))))


@pytest.fixture(scope="module")
def others(tmp_path_factory):
    """Each file of each other agent's home, and of two exports."""
    root = tmp_path_factory.mktemp("others")
    said = {"uuid": "1", "sender": "human", "text": "Hi", "created_at": 1e9}
    other_agents.openclaw(root / ".openclaw", URL, URL)
    other_agents.dsh(root / ".dsh")
    other_agents.hermes(root / ".hermes", URL)
    other_agents.nanobot(root / ".nanobot", URL)
    other_agents.write(root, {
        "chatgpt/conversations.json": [other_agents.chat("Hi", "Hello")],
        "claude/conversations.json": [{"uuid": "a", "chat_messages": [said]}],
        "claude/memories.json": [{"conversations_memory": "Bees.", "project_memories": {"a": "Wasps."}}],
    })  # fmt: skip
    other_agents.zipped(root / "export.zip", {"conversations.json": [other_agents.chat("Hi")]})
    other_agents.zipped(root / "home.zip", {"SOUL.md": "Be dry.", "skills/hives/SKILL.md": other_agents.SKILL})
    config = root / ".openclaw/openclaw.json"  # as plain JSON, to be changed part by part
    config.write_text(config.read_text().partition("\n")[2].replace(",}", "}"))
    return root, sorted(path for path in root.rglob("*") if path.is_file() and path.suffix != ".md")


@tried(25)
@given(st.data())
def test_another_agents_home_or_an_export(others, data):
    root, paths = others
    whole = (path := data.draw(st.sampled_from(paths))).read_bytes()
    changed = damaged(whole, data.draw)
    source = root / path.relative_to(root).parts[0]
    with suppress(ValueError):
        records = [json.loads(line) for line in whole.splitlines() if line.endswith((b"}", b"]"))]
        changed = other_agents.lines(*[mutated(each, data.draw) for each in records]) or changed
    path.write_bytes(changed)
    try:
        with bounded(), tempfile.TemporaryFile() as file:
            with sources.opened(source, {}) as found:
                list(Spool(file).fill(found.messages, by_date=True))
            with source_files.explaining(source):
                plan = importers_plan.planned(Home(root / "home"), found, {})
            assert msgspec.json.encode([plan.files, plan.jobs, plan.tables, plan.secrets])
    finally:
        path.write_bytes(whole)
