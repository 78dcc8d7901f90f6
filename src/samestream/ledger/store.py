"""This module holds `Ledger`, which appends entries and reads them back.

Apart from `scan`, the reads use an index, so that they do not get slower as the ledger grows.
"""

import os
from collections.abc import Collection, Generator, Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Any, Self, TypeVar

from msgspec.structs import replace
from sqlalchemy import ColumnElement, Connection, Select, delete, insert, inspect, select

from samestream.core.custody import copy_roles
from samestream.core.entries import (
    MAIN,
    Audience,
    Body,
    Entry,
    EntryDraft,
    File,
    Header,
    ModelChoice,
    Persona,
    Rotation,
    Target,
    View,
    kind_of,
)
from samestream.core.ledger import chain
from samestream.errors import LedgerError, LedgerTakenOverError
from samestream.home import clock
from samestream.i18n import Phrase
from samestream.ledger import prepared_statements, queries, recall_index
from samestream.ledger.database import Database
from samestream.ledger.projections import hash_key
from samestream.ledger.rows import DecodedEntry, decode_row, insert_entries
from samestream.ledger.schema import (
    KEY_START_CHARS,
    UNBOUNDED,
    entries,
    erased_posts,
    erasing,
    files,
    forgotten,
    imports,
    key_start,
    pending,
)

BodyT = TypeVar("BodyT", bound=Body)

PAGE_ENTRIES = 500  # One query reads or names at most this many entries.
SCAN_PAGE_ENTRIES = 100  # A scan reads fewer at a time, because its files come with their bytes.
SALT_BYTES = 16


class Ledger:
    """A ledger is the chain of entries in one database.

    A `damaged` ledger is opened without reading its head, and is good for `scan` alone.
    """

    def __init__(self, database: Database, *, damaged: bool = False) -> None:
        self.database = database
        self.head: Header = chain.BEFORE_FIRST  # This is the last entry known to be on the disk.
        self._staged: list[tuple[Entry, bytes]] = []
        self._latest_seq_by_kind: dict[str, int] = {}
        self.erasing: set[int] = set()  # These entries are erased, though the scrub may not have reached them.
        self._has_erasing_table = False
        self._is_damaged = damaged
        try:
            if damaged:
                with suppress(LedgerError):  # What can be read of a damaged ledger is better than nothing.
                    self._read_erasing()
            elif not database.is_blank:
                self.catch_up()
        except LedgerError:
            self.database.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.database.close()

    def catch_up(self) -> None:
        """Read the head again, so that a reader learns what the writer has added."""
        self.head = self._read_one(queries.NEWEST_ENTRY) or chain.BEFORE_FIRST
        self._read_erasing()

    @property
    def tip(self) -> Header:
        """Return the entry that the next one will follow: the last staged entry, or else the head."""
        if not self._staged:
            return self.head
        entry, _ = self._staged[-1]
        return entry

    @property
    def staged(self) -> list[Entry]:
        return [entry for entry, _ in self._staged]

    def stage(self, drafts: Sequence[EntryDraft], view: View) -> list[Entry]:
        """Add entries that reach the disk only with the next append, which saves a sync.

        A crash can lose them, so nothing outside this process may depend on them yet.
        """
        linked = self._link(drafts, view, generation=None)
        self._staged += linked
        return [entry for entry, _ in linked]

    def append(self, drafts: Sequence[EntryDraft], view: View = MAIN, generation: int | None = None) -> list[Entry]:
        """Write the staged entries and these, all or none. They are on the disk when this returns."""
        return self.append_linked(self._link(drafts, view, generation))

    def append_linked(self, linked: Sequence[tuple[Entry, bytes]]) -> list[Entry]:
        """Append entries that are already linked into the chain. Refuse if another writer has appended meanwhile."""
        new_entries = [entry for entry, _ in linked]
        batch = [*self._staged, *linked]
        erased_seqs = {seq for entry in new_entries if entry.kind == "erase" for seq in entry.cites}
        with self.database.writing() as connection:
            self._require_unchanged_head(connection)
            # An entry may be erased again before the first erase of it has been scrubbed.
            for page in seq_pages(sorted(erased_seqs)):
                connection.execute(delete(erasing).where(erasing.c.seq.in_(page)))
                connection.execute(insert(erasing), [{"seq": seq} for seq in page])
            insert_entries(connection, batch)

        for entry, _ in batch:
            self._latest_seq_by_kind[entry.kind] = entry.seq
        self.erasing |= erased_seqs
        self.head = new_entries[-1]
        self._staged = []
        return new_entries

    def get(self, seq: int) -> Entry | None:
        return self._read_one(queries.ENTRY_BY_SEQ, seq=seq)

    def get_many(self, seqs: Iterable[int]) -> list[Entry]:
        """Return the entries that have these seqs, once each and in order."""
        matches = []
        for page in seq_pages(sorted(set(seqs))):
            matches += self._read(queries.ENTRIES_BY_SEQS, seqs=page)
        return matches

    def file(self, seq: int) -> File | None:
        """Return a file with its bytes, which the other reads leave out."""
        # The scan is read to its end, so that it leaves no transaction open.
        matches = [entry.body for entry, _, _ in self.scan(seq - 1, limit=1) if entry.seq == seq]
        if matches and isinstance(matches[0], File):
            return matches[0]
        return None

    def hash_at(self, seq: int) -> str:
        """Return an entry's hash in hexadecimal, or an empty string if there is no such entry."""
        entry = self.get(seq)
        return chain.hash_of(entry).hex() if entry else ""

    def after(self, seq: int, limit: int = PAGE_ENTRIES) -> list[Entry]:
        return self._read(queries.ENTRIES_AFTER, seq=seq, count=limit)

    def all_of_kind(self, kind: type[Body]) -> list[Entry]:
        """Return all entries of a kind, in order. Use this only for kinds of which a ledger has few."""
        return self._read(queries.ENTRIES.where(entries.c.kind == kind_of(kind)).order_by(entries.c.seq))

    def last(self, count: int, kinds: Sequence[str]) -> list[Entry]:
        """Return the newest `count` entries that are of any of these kinds, oldest first."""
        candidates = []
        for kind in kinds:
            candidates += self._read(queries.NEWEST_ENTRIES_OF_KIND, kind=kind, count=count)
        candidates.sort(key=lambda entry: entry.seq)
        return candidates[-count:]

    def latest(self, kind: type[Body], before: int = UNBOUNDED) -> Entry | None:
        return self._read_one(queries.NEWEST_ENTRIES_OF_KIND, kind=kind_of(kind), count=1, before=before)

    def latest_body(self, kind: type[BodyT]) -> BodyT | None:
        entry = self.latest(kind)
        return entry.body if entry and isinstance(entry.body, kind) else None

    def latest_seq(self, kinds: Sequence[type[Body]]) -> int:
        """Return the seq of the newest entry of any of these kinds, or 0.

        Every turn asks, so the answer is cached. Only appending updates the cache, so this is for the writer alone.
        """
        names = [kind_of(kind) for kind in kinds]
        for name in names:
            if name not in self._latest_seq_by_kind:
                with self.database.reading() as connection:
                    self._latest_seq_by_kind[name] = connection.scalar(queries.LAST_SEQ_OF_KIND, {"kind": name}) or 0
        return max(self._latest_seq_by_kind[name] for name in names)

    def where(
        self, *conditions: ColumnElement[bool], newest: int | None = None, oldest: int | None = None
    ) -> list[Entry]:
        """Return the entries that meet the conditions, oldest first.

        With `oldest`, return only that many. With `newest`, return that many from the other end, newest first.
        """
        query = queries.ENTRIES.where(*conditions)
        if newest:
            return self._read(query.order_by(entries.c.seq.desc()).limit(newest))
        if oldest:
            return self._read(query.order_by(entries.c.seq).limit(oldest))
        # Sorting here leaves the database free to choose the index that suits the conditions.
        return sorted(self._read(query), key=lambda entry: entry.seq)

    def seqs_where(self, *conditions: ColumnElement[bool], newest: int) -> list[int]:
        """Return the seqs of the newest entries that meet the conditions, newest first, without reading any body."""
        query = select(entries.c.seq).where(*conditions).order_by(entries.c.seq.desc()).limit(newest)
        with self.database.reading() as connection:
            return list(connection.scalars(query))

    def scan(self, after: int = 0, limit: int = UNBOUNDED) -> Generator[DecodedEntry]:
        """Yield entries with their bodies as stored, sound or not. This is for verifying and copying only."""
        if not self._is_damaged:
            self._read_erasing()  # A reader's snapshot may be newer than its head.
        remaining = limit
        while remaining:
            remaining_before_page = remaining
            parameters = {"seq": after, "count": min(remaining, SCAN_PAGE_ENTRIES)}
            with self.database.reading() as connection:
                for row in connection.execute(queries.ENTRIES_AFTER, parameters):
                    yield decode_row(row, self.erasing)
                    after = max(row.seq, after + 1)  # The scan moves on even if a damaged row has an earlier seq.
                    remaining -= 1
            if remaining == remaining_before_page:
                return

    def custody_entry(self) -> Entry | None:
        """Return the entry that says which copy of the ledger may be written."""
        if not self.head.seq:
            return None
        newest = self.last(1, copy_roles.CUSTODY_KINDS)
        return newest[0] if newest else None

    def rotations(self, before: int = UNBOUNDED) -> list[Rotation]:
        """Return the changes of the persona's key before an entry, in order."""
        return [
            entry.body
            for entry in self.all_of_kind(Rotation)
            if isinstance(entry.body, Rotation) and entry.seq < before
        ]

    def keys(self, before: int = UNBOUNDED) -> list[str]:
        """Return the public keys that the persona has had before an entry, in order."""
        first = self.get(1)
        if not first or not isinstance(first.body, Persona):
            raise self.database.damaged(Phrase("flaw.missing", seq=1))
        return chain.follow_rotations(first.body.public_key, self.rotations(before))

    def choice_at(self, seq: int) -> ModelChoice | None:
        """Return the choice of model that was in force at an entry."""
        entry = self.latest(ModelChoice, before=seq)
        return entry.body if entry and isinstance(entry.body, ModelChoice) else None

    def target_of(self, request: Entry) -> Target | None:
        """Return the target of the choice of model that was in force at a request."""
        choice = self.choice_at(request.seq)
        return choice.target if choice else None

    def version(self, path: str) -> Entry | None:
        """Return a file's current version. That of a deleted file has no text."""
        return self._read_one(queries.VERSION_BY_PATH, path=path)

    def files(self, *, deleted: bool = False, heard_by: Audience | None = None) -> dict[str, int]:
        """Return each file's path with the seq of its current version, newest first."""
        query = select(files.c.path, files.c.seq).order_by(files.c.seq.desc())
        if heard_by:
            query = query.join(entries, entries.c.seq == files.c.seq)
            query = query.where(recall_index.audience_condition(heard_by, entries.c.audience))
        if not deleted:
            query = query.where(files.c.present)
        with self.database.reading() as connection:
            return dict(connection.execute(query).all())

    def pending_candidates(self) -> list[Entry]:
        """Return the candidates for notes that wait for the owner's decision."""
        return self._read(queries.ENTRIES.where(entries.c.seq.in_(select(pending.c.seq))).order_by(entries.c.seq))

    def forgotten_among(self, seqs: Collection[int]) -> set[int]:
        """Return those of the seqs whose entries are forgotten."""
        with self.database.reading() as connection:
            return set(connection.scalars(select(forgotten.c.seq).where(forgotten.c.seq.in_(seqs))))

    def is_post_erased(self, post: str) -> bool:
        """Tell whether the content of a chat app's post has been erased."""
        return bool(self._fetch_rows(queries.ERASES_OF_POST, post=hash_key(post)))

    def erased_posts_among(self, posts: Collection[str]) -> set[str]:
        """Return those of the posts whose content has been erased."""
        post_by_hash = {hash_key(post): post for post in posts}
        query = select(erased_posts.c.post).where(erased_posts.c.post.in_(post_by_hash))
        with self.database.reading() as connection:
            return {post_by_hash[bytes(found)] for found in connection.scalars(query)}

    def imported_among(self, keys: Collection[str]) -> set[str]:
        """Return those of the keys whose messages have been imported already."""
        starts = {key[:KEY_START_CHARS] for key in keys}
        query = select(imports.c.key).where(key_start.in_(starts), imports.c.key.in_(keys))
        with self.database.reading() as connection:
            return set(connection.scalars(query))

    def unanswered_messages(self) -> dict[int, int]:
        """Return the unanswered messages in order, each with its `takes` as the `inbox` table counts them."""
        rows = self._fetch_rows(queries.UNANSWERED_MESSAGES)
        takes_by_seq: dict[int, int] = dict(sorted(rows))
        # A full disk can leave a turn staged, and the table does not know yet that it took its messages.
        for entry, _ in self._staged:
            if entry.kind == "turn":
                for seq in entry.cites:
                    if takes_by_seq.get(seq) == 0:
                        takes_by_seq[seq] = 1
        return takes_by_seq

    def message_with_key(self, key: str) -> int | None:
        """Return the seq of the message that its sender identified with this key."""
        rows = self._fetch_rows(queries.MESSAGE_BY_KEY, key=hash_key(key))
        return rows[0][0] if rows else None

    def outcome(self, message: int) -> Entry | None:
        """Return the reply or the failure that answered a message."""
        rows = self._fetch_rows(queries.OUTCOME_OF_MESSAGE, seq=message)
        outcome_seq = rows[0][0] if rows else None
        return self.get(outcome_seq) if outcome_seq else None

    def _link(self, drafts: Sequence[EntryDraft], view: View, generation: int | None) -> list[tuple[Entry, bytes]]:
        """Chain the drafts after the tip, and return each entry with its encoded body."""
        linked = []
        previous = self.tip
        now = clock.now()
        for draft in drafts:
            salt = os.urandom(SALT_BYTES)
            entry, content = chain.link(previous, draft, view, now, salt, generation or previous.generation)
            linked.append((entry, content))
            previous = entry
        return linked

    def _require_unchanged_head(self, connection: Connection) -> None:
        row = prepared_statements.run(connection, queries.HEAD_SEQ_AND_EPOCH).fetchone()
        stored_seq, stored_epoch = row or (0, 0)
        if stored_seq != self.head.seq or stored_epoch != self.head.epoch:
            raise LedgerTakenOverError("ledger.fenced")

    def _read_erasing(self) -> None:
        """Learn which erased entries still have their bodies. A ledger of version 0.1.0 has no such table."""
        with self.database.reading() as connection:
            self._has_erasing_table = self._has_erasing_table or inspect(connection).has_table(erasing.name)
            if self._has_erasing_table:
                self.erasing = set(connection.scalars(select(erasing.c.seq)))

    def _fetch_rows(self, query: Select[Any], **parameters: object) -> Sequence[Any]:
        with self.database.reading() as connection:
            return prepared_statements.run(connection, query, parameters).fetchall()

    def _read_one(self, query: Select[Any], **parameters: object) -> Entry | None:
        matches = self._read(query, **parameters)
        return matches[0] if matches else None

    def _read(self, query: Select[Any], **parameters: object) -> list[Entry]:
        """Return the entries that a query selects, without the bytes of files, so that a page stays small."""
        matches = []
        with self.database.reading() as connection:
            for row in connection.execute(query, parameters):
                entry, _, is_sound = decode_row(row, self.erasing)
                if not is_sound:
                    raise self.database.damaged(Phrase("flaw.digest", seq=entry.seq))
                if isinstance(entry.body, File):
                    entry = replace(entry, body=replace(entry.body, data=b""))
                matches.append(entry)
        return matches


def seq_pages(seqs: Sequence[int]) -> Iterator[Sequence[int]]:
    """Split seqs into pages, because an engine limits the number of parameters in one statement."""
    for start in range(0, len(seqs), PAGE_ENTRIES):
        yield seqs[start : start + PAGE_ENTRIES]
