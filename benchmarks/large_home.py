"""This module builds the home that `stalls.py` measures: a million entries and 1 GB of photos.

The entries are appended straight to the ledger, with their projections and search index. Two fifths are imported
messages. The rest are turns of five entries, with a sleep after each hundred. The words are made up, and the n-th
commonest of the 50,000 is 1/n as frequent as the first, as in a real language.
"""

import random
from itertools import accumulate
from pathlib import Path

import samestream
from homes import command
from samestream.core import entries as e
from samestream.core.entries import EntryDraft
from samestream.home.folder import Home
from samestream.ledger.spare import Spare
from samestream.ledger.sqlite import SQLite
from samestream.ledger.store import Ledger

IMPORTED_SHARE = 0.4
PHOTO_BYTES = 3_000_000
SCALED_PHOTO_BYTES = 100_000
ENTRIES_PER_PHOTO = 3000
TURNS_PER_SLEEP = 100
IMPORTS_PER_STEP = 1000
CLOCK = "Mon 2027-01-04 09:00 UTC"
YEAR_2016_MS = 1_451_606_400_000

# Each of these words is in one message out of this many, all through the life.
RARE_WORDS = ("quokka", "wombat")
MESSAGES_PER_RARE_WORD = 2500
ALBUM_WORD = "lighthouse"  # The messages of every fourth photo have this word.

_SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aiou"]
_vocabulary_chance = random.Random(0)
VOCABULARY = ["".join(_vocabulary_chance.choices(_SYLLABLES, k=2 + (n > 300) + (n > 9000))) for n in range(50_000)]
_CUMULATIVE_WEIGHTS = list(accumulate(1 / rank for rank in range(1, len(VOCABULARY) + 1)))


def sentence(chance: random.Random, words: int) -> str:
    return " ".join(chance.choices(VOCABULARY, cum_weights=_CUMULATIVE_WEIGHTS, k=words)).capitalize() + "."


def build(home: Path, entries: int) -> None:
    """Fill a new home whose model is running. One real turn gives the form of a request and its usage."""
    with samestream.connect(home=home) as line:
        line.say("Hello.")
    command(home, "stop")
    chance = random.Random(1)
    with Ledger(SQLite(home / "ledger.db", writable=True)) as ledger:
        _add_import(ledger, chance, round(entries * IMPORTED_SHARE))
        _add_turns(ledger, chance, entries, photos=entries // ENTRIES_PER_PHOTO + 1)
        Spare(Home(home)).copy_all(ledger)


def _message_text(chance: random.Random) -> str:
    rare_words = [word for word in RARE_WORDS if not chance.randrange(MESSAGES_PER_RARE_WORD)]
    return " ".join([sentence(chance, 20), *rare_words])


def _add_import(ledger: Ledger, chance: random.Random, count: int) -> None:
    [opening] = ledger.append([EntryDraft(e.Import("jsonl"), "owner")])
    for start in range(0, count, IMPORTS_PER_STEP):
        drafts = []
        for n in range(start, start + IMPORTS_PER_STEP):
            key = chance.randbytes(12).hex()
            body = e.Imported(str(n), YEAR_2016_MS + n * 600_000, ("Ada", "Bo")[n % 2], _message_text(chance), key)
            drafts.append(EntryDraft(body, cites=(opening.seq, -1) if n % 20 else (opening.seq,)))
        ledger.append(drafts)


def _add_turns(ledger: Ledger, chance: random.Random, entries: int, photos: int) -> None:
    request = ledger.latest(e.ModelRequest)
    usage = ledger.latest_body(e.Usage)
    photo_seqs = list(range(ledger.head.seq, entries, (entries - ledger.head.seq) // photos))[:photos]
    summary = []
    while ledger.head.seq < entries:
        first = ledger.head.seq + 1
        drafts = []
        for _ in range(TURNS_PER_SLEEP):
            seq = first + len(drafts)
            if photo_seqs and seq >= photo_seqs[0]:
                del photo_seqs[0]
                drafts += _message_with_photo(chance, seq, in_album=len(photo_seqs) % 4 == 0)
            else:
                drafts.append(EntryDraft(e.Message(_message_text(chance), CLOCK, "line", str(seq)), "owner"))
            drafts += [
                EntryDraft(e.Turn(), cites=(seq,)),
                EntryDraft(request.body),
                EntryDraft(usage, cites=(-1,)),
                EntryDraft(e.Reply(sentence(chance, 60)), "agent", (-2, seq)),
            ]
        # A sleep cites a request, and then what it replaces: the last summary, and each message, turn and reply.
        kinds = {first + n: type(draft.body) for n, draft in enumerate(drafts)}
        first_request = next(seq for seq, kind in kinds.items() if kind is e.ModelRequest)
        replaced = [seq for seq, kind in kinds.items() if kind in (e.Message, e.Turn, e.Reply)]
        sleep = e.Sleep(place=first, text=sentence(chance, 60), why="target")
        drafts.append(EntryDraft(sleep, "agent", cites=(first_request, *summary, *replaced)))
        summary = [ledger.append(drafts, request.view)[-1].seq]


def _message_with_photo(chance: random.Random, seq: int, in_album: bool) -> list[EntryDraft]:
    name = f"photo-{seq}.jpg"
    attached = e.Attached(name, "picture", seq + 1, picture=chance.randbytes(SCALED_PHOTO_BYTES))
    text = f"{sentence(chance, 8)} {ALBUM_WORD}" if in_album else sentence(chance, 8)
    return [
        EntryDraft(e.Message(text, CLOCK, "line", str(seq), files=(attached,)), "owner"),
        EntryDraft(e.File(name, data=chance.randbytes(PHOTO_BYTES)), "owner", (seq,)),
    ]
