"""The long life that several benchmarks measure, at a small size, and what a start reads of a long ledger."""

import pytest

import scale
from samestream.agent.ledger_writer import LedgerWriter
from samestream.core import entries as e
from samestream.ledger.sqlite import SQLite
from samestream.ledger.store import Ledger


@pytest.mark.sqlite_only
def test_the_benchmarks_long_life_is_sound_and_goes_on(life):
    life.run("start")
    scale.pile_up(life.path, 500)
    life.run("verify")
    assert life.json("status")["seq"] >= 500
    assert life.run("say", "Still there?") == "Noted.\n"


def work_to_start(path, turns):
    """The steps of SQLite's own machine to load the bench of a ledger whose old turns were dropped."""
    with Ledger(SQLite(path, writable=True)) as ledger:
        mark = ()
        for _ in range(turns // 100):
            one = [
                e.EntryDraft(e.Message("hi", "", "", "")),
                e.EntryDraft(e.Turn(), cites=(-1,)),
                e.EntryDraft(e.Reply("ok"), cites=(-2,)),
            ]
            cites = (*mark, *(entry.seq for entry in ledger.append(one * 100)[:-3]))
            mark = tuple(
                range(ledger.head.seq - 2, ledger.append([e.EntryDraft(e.Drop(1, "window"), cites=cites)])[0].seq + 1)
            )
    steps = []
    with Ledger(SQLite(path, writable=False)) as ledger:
        with ledger.database.reading() as connection:
            connection.connection.driver_connection.set_progress_handler(lambda: steps.append(1), 1)
        rows = LedgerWriter(ledger).main.bench.rows
        ledger.unanswered_messages()
        ledger.latest(e.Usage)
        ledger.all_of_kind(e.Device)
        ledger.message_with_key("x")
        ledger.last(6, ["message", "reply"])
    assert len(rows) == 4
    return len(steps)


def test_a_start_reads_no_more_of_a_long_ledger_than_of_a_short_one(tmp_path):
    assert work_to_start(tmp_path / "long.db", 5000) <= work_to_start(tmp_path / "short.db", 200) * 1.05
