"""What each release stored still opens, and what it offered is still there. See docs/storage.md."""

import base64
import gzip
import hashlib
import io
import json
import re
import tarfile
import time
import tomllib
from datetime import datetime
from pathlib import Path
from typing import get_args

import pyrage
import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

from samestream.core.api.identity import RELEASE
from samestream.core.entries import AnyBody, Rotation, kind_of
from samestream.core.identity.handshake import Hello, Receipt, StateVersion, Welcome
from support import public_surface
from support.http_caller import statement
from support.life import dumped, wait_for
from support.paths import SAMPLES
from support.programs import patched_resident
from support.release_fixture import BEES, ERASED, GROUP, LISTINGS, PASSPHRASE, TEA, digest
from support.standin import Answer
from support.standin.telegram import ANN, Telegram

RELEASES = sorted(SAMPLES.glob("release-*"), key=lambda path: int(path.name[8:]))
UNRELEASED = Path(__file__).with_name("unreleased_surface.txt")
YEAR = 365 * 86_400
SAID = ("message", "reply", "imported", "sleep")  # the `text` of other kinds is wording, which may change
WORDING = {"shown", "asker", "schedule"}
HOW = "See 'Versions' in docs/storage.md."

pytestmark = pytest.mark.sqlite_only
each_release = pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)


def recorded(release, name):
    data = (release / name).read_bytes()
    return json.loads(gzip.decompress(data) if name.endswith(".gz") else data)


def like(then, now):
    """`now` without the fields that have been added since."""
    if isinstance(then, dict) and isinstance(now, dict):
        return {key: like(then[key], now[key]) for key in then if key in now}
    if isinstance(then, list) and isinstance(now, list) and len(then) == len(now):
        return list(map(like, then, now))
    return now


def assert_log_begins(life, printed):
    then = [
        {key: value for key, value in entry.items() if key != "text" or entry["kind"] in SAID}
        for entry in printed["log"]
    ]
    for entry in then:
        if entry["kind"] == "instructions":
            del entry["standing"]  # A release's own instructions supersede those that were stored.
    assert like(then, life.entries()[: len(then)]) == then


@pytest.fixture
def telegram():
    with Telegram() as standin:
        yield standin


@pytest.fixture
def start(home, model, telegram, release, tmp_path):
    """On this test's stand-ins, and so many seconds after the last entry, whatever today's date is."""

    def starting(later):
        config = re.sub(r"http://127\.0\.0\.1:\d+", model.origin, home.read("config.toml"))
        home.write("config.toml", re.sub(r'(\[channels.telegram]\nbase_url = )".*"', rf'\1"{telegram.url}"', config))
        last = datetime.fromisoformat(recorded(release, "printed.json.gz")["log"][-1]["at"]).timestamp()
        clock = tmp_path / "clock"
        clock.write_text(str(round(last + later - time.time())))
        home.serve_with(patched_resident.__file__, str(clock), "")

    return starting


@pytest.fixture
def unpacked(home, release):
    with tarfile.open(release / "home.tar.gz") as tar:
        tar.extraction_filter = getattr(tarfile, "data_filter", None)  # Debian 12's Python 3.11.2 has none
        tar.extractall(home.path)
    return home


@each_release
def test_a_home_shows_all_that_its_release_showed(unpacked, start, release):
    life = unpacked
    printed = recorded(release, "printed.json.gz")
    start(later=60)
    life.run("verify")
    assert_log_begins(life, printed)
    for command in LISTINGS[1:]:
        then = [{key: each[key] for key in each.keys() - WORDING} for each in printed[command]]
        assert then != [], command
        assert like(then, life.lines(*command.split())) == then, command
    for query, hits in printed["recall"].items():
        assert hits[0]["text"] in [hit["text"] for hit in life.lines("recall", query)], query
    rebuilt = {seq: life.json("context", "--at", seq) for seq in printed["requests"]}
    assert {seq: each["exact"] and digest(each["request"]) for seq, each in rebuilt.items()} == printed["requests"]
    assert life.lines("recall", ERASED) == []
    assert life.files_holding(ERASED) == []


@each_release
def test_a_home_is_read_as_it_is_until_a_resident_starts(unpacked, release, tmp_path):
    life = unpacked
    assert life.json("status")["seq"] >= recorded(release, "printed.json.gz")["log"][-1]["seq"]
    life.run("verify")
    life.run("export", str(tmp_path / "export"))
    life.run("backup", str(tmp_path / "before.age"))

    versions = recorded(release, "types.json")
    assert life.sql("SELECT version_num FROM alembic_version") == [(versions["revision"],)]
    plain = pyrage.passphrase.decrypt((tmp_path / "before.age").read_bytes(), PASSPHRASE)
    with tarfile.open(fileobj=io.BytesIO(plain)) as tar:
        assert json.load(tar.extractfile("manifest.json"))["format"] == versions["format"]


@pytest.mark.parametrize("release", RELEASES[:1], ids=lambda path: path.name)
def test_there_is_a_way_back_from_a_migration_which_an_erase_reaches(unpacked, start, release, tmp_path):
    life = unpacked
    file = tmp_path / "back.age"
    assert "no state from before" in life.fails("backup", str(file), "--before-upgrade")
    start(later=60)
    first, *others = [entry for entry in life.entries("message") if entry["body"]]
    life.attempt("erase", str(first["seq"]), "--yes")
    life.say("Since the upgrade.")
    life.run("backup", str(file), "--before-upgrade")

    with tarfile.open(fileobj=io.BytesIO(pyrage.passphrase.decrypt(file.read_bytes(), PASSPHRASE))) as tar:
        assert json.load(tar.extractfile("manifest.json"))["format"] == recorded(release, "types.json")["format"]
        pages = [tar.extractfile(name).read() for name in tar.getnames() if name.startswith("ledger/")]
    bodies = {header["seq"]: body for header, _, body in map(json.loads, b"".join(pages).splitlines())}
    assert bodies[first["seq"]] is None
    assert bodies[others[-1]["seq"]]["text"] == others[-1]["body"]["text"]
    assert "Since the upgrade." not in dumped(bodies)


def test_a_resident_of_the_first_release_is_replaced_by_any_command(life):
    life.say("One.")
    address = life.address
    del address["api_level"], address["release"]
    life.write("run/resident.json", json.dumps(address))
    assert life.json("status")["pid"] not in (None, address["pid"])


def test_the_release_that_a_resident_names_is_the_packages():
    assert (
        ".".join(map(str, RELEASE))
        == tomllib.loads((SAMPLES.parents[1] / "pyproject.toml").read_text())["project"]["version"]
    )


@each_release
def test_the_conversation_goes_on_ten_years_later(unpacked, start, release, model, telegram):
    life = unpacked
    notes = unpacked.notes()
    start(later=10 * YEAR)
    wait_for(lambda: "Look at the hives" in dumped(telegram.texts()))
    model.script(Answer(calls=[("recall", {"query": "乌龙茶 hedge"})]), Answer("Oolong."))
    assert life.run("say", "What do I drink?") == "Oolong.\n"
    assert not model.refused
    seen = dumped(model.requests[-1])
    assert all(
        text in seen for text in ("Ada's sister keeps bees. 她喝茶。", "我们搬家了", "I am tired: go slowly", TEA)
    )
    assert "neighbour" not in seen
    assert ERASED not in seen
    assert life.notes() == notes
    assert BEES in notes["sister.md"]
    life.run("erase", "--text", "乌龙茶", "--yes")
    life.run("verify")  # its terms are made again, and must be the same
    assert life.files_holding("乌龙") == []


@each_release
def test_an_old_line_keeps_its_source_through_a_move_and_goes_with_it(unpacked, start, release):
    life = unpacked
    start(later=0)
    others = {name: text for name, text in life.notes().items() if name != "sister.md"}
    life.write("silt/sister.md", life.read("silt/sister.md") + "- By hand.\n")
    life.run("memory", "move", "sister", "people/")
    [source] = next(line for line in life.lines("memory", "why", "sister")[-1]["lines"] if BEES in line["text"])[
        "sources"
    ]
    life.run("erase", str(source), "--yes")
    assert life.notes() == others | {"people/sister.md": "- By hand.\n"}
    life.run("verify")


@each_release
def test_what_was_erased_of_a_chat_stays_out(unpacked, start, release, model, telegram):
    erases = [entry["body"] for entry in recorded(release, "printed.json.gz")["log"] if entry["kind"] == "erase"]
    posts = [re.fullmatch(rf"telegram/{GROUP}/(\d+)@(\d+)", post) for each in erases for post in each.get("posts", [])]
    assert len(posts) == 2, "a message, and a line that was overheard with it"
    start(later=60)
    for post in posts:
        telegram.say(f"@stream_bot {ERASED}", ANN, GROUP, message_id=int(post[1]), date=int(post[2]))
    telegram.say("@stream_bot Still there?", ANN, GROUP, message_id=1000)
    wait_for(lambda: "Still there?" in dumped(model.requests))
    assert unpacked.files_holding(ERASED) == []


@each_release
def test_a_backup_is_restored_and_recovered(home, start, release, model, telegram):
    home.run("restore", str(release / "life.age"))
    with tarfile.open(release / "home.tar.gz") as tar:
        kept = [
            each for each in tar if each.isreg() and each.name.endswith((".md", ".txt", ".yaml", "keys/persona.key"))
        ]
        then = {each.name: tar.extractfile(each).read() for each in kept}
    assert {name: (home.path / name).read_bytes() for name in then} == then
    home.write("secrets.toml", f'TELEGRAM_BOT_TOKEN = "{telegram.token}"')
    start(later=60)
    assert_log_begins(home, recorded(release, "printed.json.gz"))
    home.run("recover", "--yes")
    start(later=120)
    assert home.run("say", "Are you back?") == "Noted.\n"
    assert "我们搬家了" in dumped(model.requests[-1])
    home.run("verify")


def test_a_backup_can_be_checked_from_the_docs_alone():
    """With none of the product's code."""
    plain = pyrage.passphrase.decrypt((RELEASES[-1] / "life.age").read_bytes(), PASSPHRASE)
    with tarfile.open(fileobj=io.BytesIO(plain)) as tar:
        *members, (_, closing) = [(each, tar.extractfile(each).read() if each.isreg() else b"") for each in tar]

    def check(signature, *parts):
        Ed25519PublicKey.from_public_bytes(bytes.fromhex(key)).verify(bytes.fromhex(signature), statement(*parts))
        signed.add(parts[0])

    def hashed(fields):
        return hashlib.sha256(json.dumps(fields, separators=(",", ":")).encode()).hexdigest()

    head = hashed([0, 0, "", 0, 0, "", "resident", 1, 0, [], "", ""])
    key = None
    signed = set()
    for line in b"".join(data for each, data in members if each.name.startswith("ledger/")).splitlines():
        header, salt, body = json.loads(line)
        header |= {name: base64.b64decode(header[name]).hex() for name in ("digest", "prev")}
        content = line.split(f'}},"{salt}",'.encode(), 1)[1][:-1]
        assert header["prev"] == head
        assert body is None or hashlib.sha256(base64.b64decode(salt) + content).hexdigest() == header["digest"]
        if header["kind"] == "seal":
            check(body["signature"], "seal", head)
        elif header["kind"] in ("recovery", "handover"):
            check(body["signature"], "generation", head, header["generation"], body | {"signature": ""})
        elif header["kind"] == "rotation":
            check(body["signature"], "rotation", key, body["public_key"])
        key = body["public_key"] if header["kind"] in ("persona", "rotation") else key
        head = hashed(list(header.values()))
    manifest = json.loads(closing)
    check(manifest["signature"], "manifest", manifest | {"signature": ""})
    whole = b""
    for member, data in members:
        name = f"{member.name}/" if member.isdir() else member.name
        whole += f"{name}\0{member.mode}\0{member.size}\0".encode() + data
    assert manifest["digest"] == hashlib.sha256(whole).hexdigest()
    assert manifest["state_version"]["hash"] == head
    assert signed == {"seal", "generation", "rotation", "manifest"}


def test_every_kind_of_entry_is_in_a_fixture():
    lived = {entry["kind"] for each in RELEASES for entry in recorded(each, "printed.json.gz")["log"] if entry["body"]}
    assert lived == set(map(kind_of, get_args(AnyBody))), (
        f"Have tests/release/make_fixture.py make the new kinds. {HOW}"
    )


def test_the_stored_types_change_only_with_a_new_revision_and_format():
    now = public_surface.stored_types()
    pins = [recorded(each, "types.json") for each in RELEASES]
    for then in pins:
        if now["revision"] == then["revision"] or now["format"] == then["format"]:
            assert now["fields"] == then["fields"], (
                "core/entries.py has changed, and a released version would misread it. Undo that, or raise both "
                f"REVISION (with a migration) and FORMAT, and add a fixture. Never make an old one again. {HOW}"
            )
    assert now == pins[-1], f"A new REVISION or FORMAT needs a fixture of its own. {HOW}"


@each_release
def test_the_stored_types_have_only_grown(release):
    then = recorded(release, "types.json")["fields"]
    now = public_surface.stored_types()["fields"]
    assert public_surface.lost(then, now) == [], f"Entries that are already stored would be read otherwise. {HOW}"


def test_the_signed_messages_of_the_handshake_have_the_fields_that_were_released():
    fields = {
        each.__name__: " ".join(each.__struct_encode_fields__)
        for each in (Hello, Welcome, Receipt, StateVersion, Rotation)
    }
    assert fields == {
        "Hello": "device_key challenge seen",
        "Welcome": "persona_key challenge ancestor signature rotations",
        "Receipt": "persona_id node state_version memory_baseline session_id model_role model state scope ends_at "
        "signature",
        "StateVersion": "generation epoch seq hash",
        "Rotation": "public_key signature",
    }, "Each side signs these as it encodes them, so released devices would be refused. Add to Proof or Admission."


@each_release
def test_the_public_surface_has_only_grown(release):
    then = set((release / "surface.txt").read_text(encoding="utf-8").splitlines())
    assert public_surface.broken(then, public_surface.surface()) == [], (
        "Programs and configs rely on these. Keep the old form too."
    )


def newest_surface():
    return set((RELEASES[-1] / "surface.txt").read_text(encoding="utf-8").splitlines())


def unreleased_surface():
    lines = UNRELEASED.read_text(encoding="utf-8").splitlines()
    return {line for line in lines if line and not line.startswith("#")}


def test_all_of_the_public_surface_is_in_the_newest_fixture_or_recorded_for_the_next():
    assert public_surface.surface() - newest_surface() - unreleased_surface() == set(), (
        f"What is new must be frozen too. Add these lines to tests/release/{UNRELEASED.name}. {HOW}"
    )


def test_what_is_recorded_for_the_next_release_is_all_there():
    assert unreleased_surface() - public_surface.surface() == set()


def test_nothing_that_is_recorded_for_the_next_release_is_in_a_fixture_already():
    assert unreleased_surface() & newest_surface() == set(), f"Take these lines out of {UNRELEASED.name}."
