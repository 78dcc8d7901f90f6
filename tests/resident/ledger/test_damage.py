"""A full disk, a damaged ledger, and one of another format."""

import json
import resource
import sys
import threading
from itertools import pairwise

import pytest

from samestream.agent.models import past_requests
from samestream.core.ledger import chain
from samestream.custody import ledger_access
from samestream.home.folder import Home
from support.life import wait_for
from support.standin import Answer


def test_an_erased_body_leaves_the_chain_whole_and_the_replay_inexact(life):
    reply = life.say("a secret", "another")
    life.run("stop")
    [(seq,)] = life.sql("SELECT min(seq) FROM entries WHERE kind = 'message'")
    life.sql("DELETE FROM bodies WHERE seq = ?", seq)
    with ledger_access.open_for_reading(Home(life.path)) as ledger:
        entries = ledger.after(0)
        assert not any(chain.find_flaw(*pair, entries[0].body.public_key) for pair in pairwise(entries))
        replay = past_requests.replay(ledger, reply.seq)
    assert not replay.exact
    assert "a secret" not in json.dumps(replay.request)


def limit_files(life, size):
    resource.prlimit(life.address["pid"], resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))


@pytest.mark.skipif(sys.platform != "linux", reason="needs prlimit")
@pytest.mark.sqlite_only
def test_a_full_disk_loses_nothing_that_was_accepted(life, model, meanwhile):
    hold = threading.Event()
    life.say("one")
    model.script(Answer("Lost to the disk.", hold=hold))
    second = meanwhile(life.say, "two")
    wait_for(lambda: len(model.requests) == 2)
    limit_files(life, 1)
    hold.set()
    assert "disk is probably full" in str(second.exception())
    assert "is kept" in str(second.exception())
    assert "disk is probably full" in life.fails("say", "refused")
    assert life.texts("message") == ["one", "two"]
    assert len(model.requests) == 2
    limit_files(life, resource.RLIM_INFINITY)
    life.say("three")
    assert life.texts("message") == ["one", "two", "three"]
    assert len(life.texts("reply")) == 3
    life.run("verify")


@pytest.mark.parametrize(
    ("change", "said"),
    [
        (
            "UPDATE bodies SET content = salt WHERE seq IN (SELECT seq FROM entries WHERE kind = 'message')",
            "was changed",
        ),
        ("UPDATE entries SET actor = 'agent' WHERE kind = 'message'", "does not follow"),
        ("UPDATE entries SET cites = 'x' WHERE kind = 'usage'", "damaged"),
        ("UPDATE entries SET cites = '[]' WHERE kind IN ('usage', 'reply')", "cites nothing"),
        (f"UPDATE entries SET generation = {2**63 - 1} WHERE kind = 'seal'", "damaged"),
        ("DELETE FROM entries WHERE kind = 'usage'", "are missing"),
        ("DELETE FROM bodies WHERE seq IN (SELECT seq FROM entries WHERE kind = 'reply')", "is gone"),
        ("DELETE FROM entries WHERE seq > 12", "gone back"),
        ("UPDATE bench SET until = 1 WHERE kind = 'message'", "bench table is wrong"),
        ("UPDATE inbox SET outcome = NULL", "inbox table is wrong"),
    ],
)
def test_verify_finds_a_change_and_recover_goes_on(life, change, said):
    persona = life.say("one", "two").receipt.persona_id
    life.run("stop")
    life.sql(change)
    assert said in life.fails("verify")
    life.run("recover", "--yes")
    assert life.say("three").receipt.persona_id == persona
    life.run("verify")
    assert "nothing to recover" in life.fails("recover", "--yes")


@pytest.mark.parametrize("damage", ["header", "pages", "cut", "empty", "gone"])
@pytest.mark.sqlite_only
def test_a_damaged_file_is_explained_and_the_spare_copy_brings_everything_back(life, damage):
    persona = life.say(*["word " * 500] * 10).receipt.persona_id
    life.run("stop")
    path = life.path / "ledger.db"
    data = path.read_bytes()
    broken = {"header": b"x" * 100 + data[100:], "pages": data[:-20480] + b"x" * 20480, "cut": data[:-8192]}.get(
        damage, b""
    )
    if damage == "gone":
        path.unlink()
    else:
        path.write_bytes(broken)
    assert "samestream recover" in life.fails("say", "hello")
    assert "damaged" in life.attempt("doctor").stdout
    assert damage == "gone" or path.read_bytes() == broken
    assert "spare copy" in life.fails("recover", status=2)
    life.run("recover", "--yes")
    assert not broken or next(life.path.glob("damaged-*/ledger.db")).read_bytes() == broken
    assert life.say("hello").receipt.persona_id == persona
    assert len(life.texts("message")) == 11
    life.run("verify")


@pytest.mark.sqlite_only
def test_a_ledger_moved_from_under_the_resident_stops_its_writing(life):
    life.say("one")
    (life.path / "ledger.db").rename(life.path / "moved.db")
    assert "moved or replaced" in life.fails("say", "two")
    assert life.json("status")["state"] == "RECOVERY_ONLY"
    assert life.texts("message") == ["one"]
    life.run("recover", "--yes")
    assert life.texts("message") == ["one"]


@pytest.mark.sqlite_only
def test_a_newer_format_is_refused_and_nothing_is_written(life):
    life.say("one")
    life.run("stop")
    life.sql("UPDATE alembic_version SET version_num = '9999'")
    before = (life.path / "ledger.db").read_bytes()
    for command in (["say", "two"], ["verify"], ["recover", "--yes"]):
        assert "newer Samestream" in life.fails(*command)
    assert (life.path / "ledger.db").read_bytes() == before


def test_a_changed_header_stops_the_start_and_recovery_keeps_what_came_after_it(life):
    life.say("one", "two", "three")
    life.run("stop")
    life.sql("UPDATE entries SET at = at + 1 WHERE seq = (SELECT min(seq) FROM entries WHERE kind = 'usage')")
    assert "does not follow" in life.fails("say", "four")
    life.run("recover", "--ledger-only", "--yes")
    life.say("four")
    assert life.texts("message") == ["one", "two", "three", "four"]
    life.run("verify")
    life.run("stop")
    life.sql("UPDATE entries SET at = at + 1 WHERE seq = (SELECT min(seq) FROM entries WHERE kind = 'usage')")
    assert "does not follow" in life.fails("verify")  # the recovery vouches for that break as it was, and no other


def test_a_lost_reply_does_not_reopen_its_turn(life, model):
    life.configure(model, "anthropic")
    first = life.say("one").seq
    life.say("two")
    life.run("stop")
    life.sql("DELETE FROM entries WHERE seq = ?", first)
    life.run("recover", "--ledger-only", "--yes")
    life.say("three")
    assert len(model.requests) == 3
    assert not model.refused
    assert not life.entries("drop")
