"""A search finds only what its audience and visit may reach."""

import asyncio
from datetime import UTC

import pytest

from samestream.core import entries as e
from samestream.core.api.recall import RecallRequest
from samestream.core.entries import EntryDraft
from samestream.core.trust.audiences import Reach
from samestream.ledger.sqlite import SQLite
from samestream.ledger.store import Ledger
from samestream.memory import recall


@pytest.mark.parametrize(
    ("reach", "heard"),
    [
        (Reach("private"), [1, 2, 3, 4, 5]),
        (Reach("owner"), [1, 3, 4, 5]),
        (Reach("room:1"), [3, 4]),
        (Reach("owner", visit=1, history=False), [1, 3]),
    ],
)
def test_the_engine_filters_hits_and_neighbours_by_audience_and_visit(reach, heard):
    with Ledger(SQLite(None, writable=True)) as ledger:
        for visit, audience in [(1, "owner"), (1, "private"), (1, "room:1"), (2, "shared"), (2, "owner")]:
            ledger.append([EntryDraft(e.Imported("", 0, "", "canary", ""))], e.View(visit, audience))
        hits = asyncio.run(recall.search(ledger, RecallRequest("canary", around=8), reach, UTC))
    assert sorted(each.seq for hit in hits for each in (*hit.before, hit, *hit.after)) == heard


def test_other_work_runs_during_a_search_and_what_it_erases_is_no_hit():
    with Ledger(SQLite(None, writable=True)) as ledger:
        drafts = [EntryDraft(e.Message(f"The canary sings {when}.", "", "", when), "owner") for when in ("now", "late")]
        erased, kept = ledger.append(drafts)

        async def search_and_erase():
            search = asyncio.create_task(recall.search(ledger, RecallRequest("canary sings"), Reach("owner"), UTC))
            await asyncio.sleep(0)
            assert not search.done()
            ledger.append([EntryDraft(e.Erase(), "owner", (erased.seq,))])
            return await search

        assert [hit.seq for hit in asyncio.run(search_and_erase())] == [kept.seq]
