"""Whole searches, in which the right hit has much to compete with. The talk is model-written."""

import asyncio
from datetime import UTC

import pytest

from samestream.core import entries as e
from samestream.core.api.recall import RecallRequest
from samestream.core.memory import versions
from samestream.core.recall import term_weights
from samestream.core.trust.audiences import Reach
from samestream.ledger.sqlite import SQLite
from samestream.ledger.store import Ledger
from samestream.memory import recall


@pytest.fixture
def ledger():
    with Ledger(SQLite(None, writable=True)) as ledger:
        yield ledger


def talk(ledger, *texts):
    """Store one conversation."""
    drafts = [e.EntryDraft(e.Imported("", 0, "user", text, f"{ledger.head.seq} {n}")) for n, text in enumerate(texts)]
    ledger.append([drafts[0], *(e.EntryDraft(draft.body, cites=(-1,)) for draft in drafts[1:])])


def note(ledger, text_by_path):
    ledger.append([versions.draft_version(path, None, text, "owner") for path, text in text_by_path.items()])


def found(ledger, query, *also, k=3):
    hits = asyncio.run(recall.search(ledger, RecallRequest(query, k, also=also), Reach("owner"), UTC))
    return [hit.path or hit.text for hit in hits]


def filler(count):
    return " ".join(f"word{n}" for n in range(count))


@pytest.mark.parametrize(
    ("fact", "chatter", "query"),
    [
        (
            "雨伞落在诊所了。",
            "最近天气变化很大，出门散步或者爬山之前最好看看预报，晚上回家泡个脚，再读一会儿小说，整个人都会轻松很多。",
            "最近天气不错，我想去爬山。晚上回家还想读一会儿小说，轻松一下。雨伞去哪儿了？",
        ),
        (
            "I left the umbrella at the clinic.",
            f"The weather is fine for a hike, and a novel makes a calm evening at home. {filler(60)}",
            "Fine weather, so I may go for a hike. Then a calm evening with a novel. Where is my umbrella?",
        ),
    ],
    ids=["chinese", "english"],
)
def test_a_stretch_of_wordy_talk_does_not_hide_the_short_line_that_is_asked_for(ledger, fact, chatter, query):
    talk(ledger, fact)
    talk(ledger, *["Good morning."] * 200)
    talk(ledger, *[chatter] * 15)
    assert found(ledger, query)[0] == fact


def test_a_passage_that_several_wordings_match_comes_first(ledger):
    for text in ("The boiler leaks, so I rang the plumber.", "The boiler is new.", "The plumber is nice."):
        talk(ledger, text)
    assert found(ledger, "heating trouble", "boiler", "plumber")[0].startswith("The boiler leaks")


@pytest.mark.parametrize("name", ["Ottoline", "Who is Ottie?", "房东"])
def test_the_note_of_that_name_comes_before_all_that_mention_it(ledger, name):
    note(ledger, {"silt/people/Ottoline.md": f"---\naliases: [Ottie, 房东]\n---\n{filler(500)}"})
    note(ledger, {f"silt/Tea {n} with Ottoline.md": "Ottie came. 房东来了。" for n in range(200)})
    talk(ledger, "Ottoline, or Ottie, 房东.")
    assert found(ledger, name)[0] == "silt/people/Ottoline.md"


def test_an_alias_scores_as_a_title_does(ledger):
    note(ledger, {"silt/quince jam.md": filler(200), "silt/x.md": f"---\naliases: quince jam\n---\n{filler(200)}"})
    first, second = asyncio.run(recall.search(ledger, RecallRequest("quince"), Reach("owner"), UTC))
    assert first.score == second.score


def test_a_line_of_a_long_note_counts_as_it_would_alone(ledger):
    note(ledger, {"silt/house.md": f"{filler(500)}\n- The spare key is under the pot."})
    for _ in range(50):
        talk(ledger, f"The key thing is to spare some time. {filler(15)}")
    assert found(ledger, "Where is the spare key?")[0] == "silt/house.md"


def test_many_notes_with_a_word_do_not_keep_the_history_from_being_searched(ledger):
    talk(ledger, "The garden flooded.")
    note(ledger, {f"silt/{n}.md": f"garden {filler(40)}" for n in range(term_weights.fetch_limit(0, 30) + 1)})
    other_words = " ".join(f"absent{n}" for n in range(29))
    assert found(ledger, f"garden {other_words}")[0] == "The garden flooded."
