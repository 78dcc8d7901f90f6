"""After a scrub, no byte of an erased entry is in SQLite's files, though the database is never rebuilt."""

import random
import re
import shutil
import sqlite3
import string
from collections.abc import Sequence
from contextlib import closing
from itertools import islice
from typing import NamedTuple

import pytest

from samestream.core import entries as e
from samestream.core.entries import EntryDraft
from samestream.core.trust.audiences import HEARS_EVERYTHING, Reach
from samestream.errors import LedgerBusyError, LedgerFullError
from samestream.ledger import audit, erasure_queries, recall_index, scrub, sqlite, term_shards
from samestream.ledger.recall_index import HISTORY_NUMBERS, NOTE_NUMBERS
from samestream.ledger.sqlite import SQLite
from samestream.ledger.store import Ledger
from support.bare_ledger import erase, say

# The index stores only the part of a term that differs from the one before, so a word is looked for by its end.
WORD_END = re.compile(rb"7[0-9a-f]{10}7")
AMONG = (HISTORY_NUMBERS, NOTE_NUMBERS)


class Habits(NamedTuple):
    """These say how a life goes. SQLite leaves a copy of a row only now and then, and each table in its own way."""

    kinds: tuple[str, ...]
    word_counts: Sequence[int]
    batch_sizes: Sequence[int]
    erased_shares: Sequence[float]
    rounds: int
    shard_terms: int


MIXED = Habits(("message", "imported", "note", "file"), [1, 1, 3, 10, 40, 400], [1, 1, 1, 8], [0.01, 0.2], 8, 3000)
VAULT = Habits(("note",), [1], [25], [0.2], 6, 10_000)
ARCHIVE = Habits(("imported",), [1, 5], [25], [0.2], 6, 10_000)
CHATTER = Habits(("message",), range(1, 100), [1], [0.75], 30, 1_000_000)


class RandomLife:
    """A ledger to which a seed appends entries, each with words that no other has."""

    def __init__(self, folder, seed, habits):
        self.path = folder / "ledger.db"
        self.chance = random.Random(seed)
        self.habits = habits
        self.ledger = Ledger(SQLite(self.path, writable=True))
        self.words_by_seq = {}
        self.erased_words = set()
        self.erased_salts = set()

    def word(self):
        return "".join(self.chance.choices(string.ascii_lowercase, k=5)) + f"7{self.chance.getrandbits(40):010x}7"

    def draft(self):
        """Return a draft, and its words. The first of them is in the index."""
        words = [self.word() for _ in range(self.chance.choice(self.habits.word_counts))]
        text = " ".join(["common", *words])
        name = self.word()
        match self.chance.choice(self.habits.kinds):
            case "message":
                body = e.Message(text, "", "", name)
            case "imported":
                words.append(self.word()[5:])
                body = e.Imported("id", self.chance.getrandbits(40), name, text, key=words[-1])
            case "note":
                body = e.MemoryCommit(f"silt/{name} {'x' * self.chance.randrange(60)}.md", text, "")
            case "file":
                body = e.File(name, text)
        return EntryDraft(body, "owner", (1,)), [*words, name]

    def append(self, count):
        drafts, words = zip(*(self.draft() for _ in range(count)), strict=True)
        for entry, own_words in zip(self.ledger.append(drafts), words, strict=True):
            self.words_by_seq[entry.seq] = own_words

    def erase(self, count):
        seqs = sorted(self.chance.sample(list(self.words_by_seq), min(count, len(self.words_by_seq))))
        self.erased_salts |= {entry.salt for entry in self.ledger.get_many(seqs)}
        self.ledger.append([EntryDraft(e.Erase(), "owner", tuple(seqs))])
        for seq in seqs:
            self.erased_words.update(self.words_by_seq.pop(seq))
        return seqs

    def reopen(self):
        self.ledger.database.close()
        self.ledger = Ledger(SQLite(self.path, writable=True))

    def scrub(self):
        list(scrub.steps(self.ledger.database))
        self.ledger.database.clear_journal()

    def stored(self):
        return b"".join(file.read_bytes() for file in sqlite.files_of(self.path)[:2] if file.exists())

    def leftovers(self):
        return set(WORD_END.findall(self.stored())) & {word[-12:].encode() for word in self.erased_words}

    def holders(self, word, limit=10_000):
        reach = Reach(HEARS_EVERYTHING)
        with self.ledger.database.reading() as connection:
            found = [recall_index.find_by_terms(connection, reach, [word], among, limit) for among in AMONG]
            return {passage.seq for passage in recall_index.describe_passages(connection, reach, found[0] | found[1])}

    def live(self):
        """Append and erase at random, and stop some scrubs halfway. Return what any finished scrub has left."""
        leftovers = set()
        for _ in range(self.habits.rounds):
            for _ in range(self.chance.randint(1, 30)):
                self.append(self.chance.choice(self.habits.batch_sizes))
            self.erase(1 + int(len(self.words_by_seq) * self.chance.choice(self.habits.erased_shares)))
            if self.chance.random() < 0.3:
                list(islice(scrub.steps(self.ledger.database), self.chance.randrange(3)))
                self.reopen()
                self.append(3)
                self.erase(2)
            self.scrub()
            leftovers |= self.leftovers()
        return leftovers


@pytest.fixture
def new_life(tmp_path, monkeypatch):
    monkeypatch.setattr(sqlite, "WRITER_PRAGMAS", ("journal_mode=WAL", "synchronous=OFF"))
    lives = []

    def make(seed=0, habits=MIXED):
        monkeypatch.setattr(term_shards, "SHARD_TERMS", habits.shard_terms)
        folder = tmp_path / str(len(lives))
        folder.mkdir()
        lives.append(RandomLife(folder, seed, habits))
        lives[-1].ledger.append([EntryDraft(e.Import("jsonl"), "owner")])
        return lives[-1]

    yield make
    for life in lives:
        life.ledger.database.close()


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("habits", [MIXED, VAULT, ARCHIVE, CHATTER], ids=["mixed", "vault", "archive", "chatter"])
def test_nothing_erased_stays_in_the_files_and_all_else_is_still_found(new_life, monkeypatch, habits, seed):
    monkeypatch.delattr(SQLite, "rebuild")
    life = new_life(seed, habits)
    assert life.live() == set()

    stored = life.stored()
    assert [salt for salt in life.erased_salts if salt in stored] == []
    # No body has a copy, so none would be left if any other were erased.
    assert max(stored.count(entry.salt) for entry in life.ledger.get_many(life.words_by_seq)) == 1
    assert life.holders("common") == set(life.words_by_seq)
    for seq, words in list(life.words_by_seq.items())[::10]:
        assert life.holders(words[0]) == {seq}
    audit.verify(life.ledger)


@pytest.mark.parametrize(
    ("habits", "owner", "name", "stand_in"),
    [
        pytest.param(MIXED, scrub, "steps", lambda _: iter([]), id="all steps"),
        pytest.param(MIXED, SQLite, "clear_journal", lambda _: None, id="clearing the journal"),
        pytest.param(MIXED, term_shards, "rewrite", lambda *_: None, id="rewriting a shard"),
        pytest.param(CHATTER, term_shards, "refill", lambda *_: None, id="refilling a shard"),
        pytest.param(VAULT, sqlite, "refill", lambda *_: None, id="refilling the files"),
    ],
)
def test_without_any_one_part_of_the_scrub_erased_words_stay(new_life, monkeypatch, habits, owner, name, stand_in):
    monkeypatch.setattr(owner, name, stand_in)
    assert any(new_life(seed, habits).live() for seed in range(10))


def test_a_passage_that_is_most_of_its_shard_goes_though_a_merge_would_keep_its_terms(new_life):
    life = new_life(habits=CHATTER._replace(word_counts=[30]))
    life.append(20)
    for _ in range(3):  # Each of these merges adds a level to the shard.
        life.append(1)
        life.erase(1)
        life.scrub()
    life.erased_words = {life.word() for _ in range(2000)}
    [long] = life.ledger.append([EntryDraft(e.Message(" ".join(life.erased_words), "", "", ""), "owner")])
    life.ledger.append([EntryDraft(e.Erase(), "owner", (long.seq,))])
    life.scrub()
    assert life.leftovers() == set()
    assert life.holders("common") == set(life.words_by_seq)


def test_a_ledger_that_was_vacuumed_needs_no_rebuild_either(new_life):
    life = new_life()
    life.live()
    life.ledger.database.rebuild()
    assert life.live() == set()


def test_the_rebuild_after_a_migration_waits_for_room_and_writes_nothing_meanwhile(new_life, monkeypatch):
    life = new_life()
    with life.ledger.database.writing() as connection:
        connection.exec_driver_sql("UPDATE site SET unscrubbed = true")
    life.ledger.database.clear_journal()
    before = life.stored()
    tight = shutil.disk_usage(life.path)._replace(free=len(before))
    with monkeypatch.context() as patch, pytest.raises(LedgerFullError, match="Free some room"):
        patch.setattr(shutil, "disk_usage", lambda _: tight)
        life.scrub()
    assert life.stored() == before
    life.scrub()
    assert not scrub.is_unfinished(life.ledger.database)


def test_an_erase_writes_no_more_in_a_long_life_than_in_a_short_one(new_life):
    def journal_bytes_of_an_erase(entries):
        life = new_life()
        life.append(entries)
        life.scrub()
        life.ledger.append([EntryDraft(e.Erase(), "owner", (2,))])
        list(scrub.steps(life.ledger.database))
        return sqlite.files_of(life.path)[1].stat().st_size

    assert journal_bytes_of_an_erase(1500) < 2 * journal_bytes_of_an_erase(150)


def test_before_the_scrub_no_reader_gets_an_erased_body(new_life):
    life = new_life(habits=CHATTER)
    life.append(20)
    with Ledger(SQLite(life.path, writable=False)) as earlier_reader:
        seqs = life.erase(5)
        assert [entry.seq for entry, content, _ in earlier_reader.scan() if content is None] == seqs
    with Ledger(SQLite(life.path, writable=False)) as later_reader:
        for ledger in (life.ledger, later_reader):
            assert [entry.body for entry in ledger.get_many(seqs)] == [None] * 5
            assert [entry.seq for entry in erasure_queries.entries_after(ledger, 0) if not entry.body] == seqs
            assert {seq for seq, _ in erasure_queries.bodies_of_kind(ledger, "message")} == set(life.words_by_seq)
            audit.verify(ledger)
    assert life.holders("common") == set(life.words_by_seq)


def test_a_search_takes_the_newest_passages_across_shards(new_life):
    life = new_life()
    texts = [" ".join(["common", *(life.word() for _ in range(500))]) for _ in range(40)]
    messages = life.ledger.append([EntryDraft(e.Message(text, "", "", text[:20]), "owner") for text in texts])
    assert life.holders("common", limit=25) == {message.seq for message in messages[-25:]}


def test_a_reader_makes_the_scrub_fail_and_not_wait(new_life):
    life = new_life()
    life.append(20)
    with closing(sqlite3.connect(life.path)) as reader:
        reader.execute("BEGIN")
        reader.execute("SELECT * FROM entries").fetchone()
        life.erase(5)
        with pytest.raises(LedgerBusyError):
            life.scrub()
    life.scrub()
    assert life.leftovers() == set()


def test_where_sqlite_guards_the_tables_behind_a_shard_it_is_indexed_again(new_life, monkeypatch):
    monkeypatch.setattr(term_shards, "_may_copy", lambda *_: False)
    monkeypatch.delattr(term_shards, "refill")
    life = new_life()
    assert life.live() == set()
    audit.verify(life.ledger)


@pytest.mark.parametrize("text", ["?", "№ 5 or no"], ids=["no terms", "terms that differ only in case"])
def test_a_shard_that_was_indexed_again_can_lose_all_its_passages(new_life, monkeypatch, text):
    monkeypatch.setattr(term_shards, "_may_copy", lambda *_: False)
    life = new_life()
    first, *others = say(life.ledger, "one", "two", text)
    for seqs in ([first], others):
        erase(life.ledger, *seqs)
        life.scrub()
    audit.verify(life.ledger)
