"""What an audience may see of a bench, and when its replies count as a rut."""

import pytest

from samestream.core import entries as e
from samestream.core.entries import EntryDraft
from samestream.core.fold import fold
from samestream.core.ledger import chain
from samestream.core.sleep.triggers import is_in_a_rut

VIEW = e.View(0, "owner")


def chained(*drafts):
    entries = []
    for draft in drafts:
        entries.append(chain.link(entries[-1] if entries else chain.BEFORE_FIRST, draft, VIEW, 0, b"salt", 1)[0])
    return entries


@pytest.mark.parametrize(
    ("listener", "heard"),
    [
        ("private", ["private", "owner", "room:1", "room:2", "shared"]),
        ("owner", ["owner", "room:1", "room:2", "shared"]),
        ("room:1", ["room:1", "shared"]),
    ],
)
def test_what_the_audience_forbids_is_not_on_the_bench(listener, heard):
    entries = chained(*[EntryDraft(e.Reply(a), audience=a) for a in ("private", "owner", "room:1", "room:2", "shared")])
    assert [row.entry.body.text for row in fold(entries, e.View(0, listener)).rows] == heard


def test_a_replacement_counts_only_where_it_may_be_seen():
    entries = chained(
        EntryDraft(e.Reply("hi"), audience="room:1"), EntryDraft(e.Drop(1, "window"), cites=(1,), audience="owner")
    )
    assert [row.entry.kind for row in fold(entries, e.View(0, "owner")).rows] == ["drop"]
    assert [row.entry.kind for row in fold(entries, e.View(0, "room:1")).rows] == ["reply"]


@pytest.mark.parametrize(
    ("api", "tools", "last", "stuck"),
    [
        ("embedded", False, "I'm glad you like boats.", True),
        ("embedded", False, "Your boat is Petrel.", False),
        ("embedded", True, "I'm glad you like boats.", False),
        ("openai", False, "I'm glad you like boats.", False),
    ],
)
def test_only_the_smallest_models_are_taken_to_be_in_a_rut(api, tools, last, stuck):
    replies = chained(
        *[EntryDraft(e.Reply(text)) for text in ("Hi.", "I'm glad you like jam.", "I'm glad you came.", last)]
    )
    assert is_in_a_rut(e.Target(api, "m", 4096, tools, True), fold(replies, VIEW).rows) == stuck
