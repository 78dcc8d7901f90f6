"""The ledger: appending to it, and the few ways to read it. No read here grows with its length."""

import os
from collections.abc import Collection, Generator, Iterable, Sequence
from typing import Any, Self, TypeVar

from msgspec.structs import replace
from sqlalchemy import ColumnElement, Connection, Select, bindparam, delete, func, select, update

from samestream.core.custody import roles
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
from samestream.ledger import prepared_statements, recall_index, recall_terms
from samestream.ledger.database import Database
from samestream.ledger.projections import short
from samestream.ledger.rows import from_row, store
from samestream.ledger.schema import bodies, entries, erased_posts, files, forgotten, imports, inbox, pending, site

B = TypeVar("B", bound=Body)

PAGE, SCANNED = 500, 100  # entries at a time; fewer where files come with their bytes

_whole = select(entries, bodies.c.salt, bodies.c.content).outerjoin(bodies, bodies.c.seq == entries.c.seq)
_newest = _whole.order_by(entries.c.seq.desc()).limit(1)
_tip = select(entries.c.seq, entries.c.epoch).order_by(entries.c.seq.desc()).limit(1)
_by_seq = _whole.where(entries.c.seq == bindparam("seq"))
_by_seqs = _whole.where(entries.c.seq.in_(bindparam("seqs", expanding=True))).order_by(entries.c.seq)
_by_path = _whole.join(files, files.c.seq == entries.c.seq).where(files.c.path == bindparam("path"))
_of_kind = entries.c.kind == bindparam("kind")
_by_kind = _newest.where(_of_kind, entries.c.seq < bindparam("before", 2**62)).limit(bindparam("count"))
_last_seq = select(func.max(entries.c.seq)).where(_of_kind)
_after = _whole.where(entries.c.seq > bindparam("seq")).order_by(entries.c.seq).limit(bindparam("count"))
_waiting = select(inbox.c.seq, inbox.c.takes).where(inbox.c.outcome.is_(None))
_outcome = select(inbox.c.outcome).where(inbox.c.seq == bindparam("seq"))
_by_key = select(inbox.c.seq).where(inbox.c.key == bindparam("key"))
_by_post = select(erased_posts.c.seq).where(erased_posts.c.post == bindparam("post"))


class Ledger:
    def __init__(self, database: Database, *, damaged: bool = False) -> None:
        """A `damaged` ledger is opened without a look at its head, and is good for `scan` alone."""
        self.database = database
        self.head: Header = chain.NOTHING
        try:
            if not (database.is_blank or damaged):
                self.catch_up()
        except LedgerError:
            self.database.close()
            raise
        self._staged: list[tuple[Entry, bytes]] = []
        self._latest: dict[str, int] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.database.close()

    def catch_up(self) -> None:
        """For a reader, with what the writer has added."""
        self.head = next(iter(self._read(_newest)), chain.NOTHING)

    @property
    def tip(self) -> Header:
        """The head, or the last staged entry after it."""
        return self._staged[-1][0] if self._staged else self.head

    @property
    def staged(self) -> list[Entry]:
        return [entry for entry, _ in self._staged]

    def stage(self, drafts: Sequence[EntryDraft], view: View) -> list[Entry]:
        """Entries that reach the disk with the next append, to spare a sync. Nothing outside may rest on them yet."""
        linked = self._link(drafts, view, None)
        self._staged += linked
        return [entry for entry, _ in linked]

    def append(self, drafts: Sequence[EntryDraft], view: View = MAIN, generation: int | None = None) -> list[Entry]:
        """All or none, and on the disk when this returns. It is refused if another writer has come since."""
        return self.adopt(self._link(drafts, view, generation))

    def adopt(self, linked: Sequence[tuple[Entry, bytes]]) -> list[Entry]:
        """The same for entries that are already linked."""
        with self.database.writing() as connection:
            if tuple(prepared_statements.run(connection, _tip).fetchone() or (0, 0)) != (
                self.head.seq,
                self.head.epoch,
            ):
                raise LedgerTakenOverError("ledger.fenced")
            if erased := [seq for entry, _ in linked if entry.kind == "erase" for seq in entry.cites]:
                self._erase(connection, erased)
            store(connection, [*self._staged, *linked])
        self._latest |= {entry.kind: entry.seq for entry, _ in (*self._staged, *linked)}
        self.head, self._staged = linked[-1][0], []
        return [entry for entry, _ in linked]

    def get(self, seq: int) -> Entry | None:
        return next(iter(self._read(_by_seq, seq=seq)), None)

    def file(self, seq: int) -> File | None:
        """The only read that has its bytes."""
        found = [entry.body for entry, _, _ in self.scan(seq - 1, 1) if entry.seq == seq]
        return found[0] if found and isinstance(found[0], File) else None

    def some(self, seqs: Iterable[int]) -> list[Entry]:
        wanted = sorted(set(seqs))
        return [e for at in range(0, len(wanted), PAGE) for e in self._read(_by_seqs, seqs=wanted[at : at + PAGE])]

    def hash_at(self, seq: int) -> str:
        """Empty if there is no such entry."""
        entry = self.get(seq)
        return chain.hash_of(entry).hex() if entry else ""

    def latest(self, kind: type[Body], before: int = 2**62) -> Entry | None:
        return next(iter(self._read(_by_kind, kind=kind_of(kind), count=1, before=before)), None)

    def latest_seq(self, kinds: Sequence[type[Body]]) -> int:
        """For the writer, which keeps them in step, since every turn asks."""
        names = list(map(kind_of, kinds))
        for name in [name for name in names if name not in self._latest]:
            with self.database.reading() as connection:
                self._latest[name] = connection.scalar(_last_seq, {"kind": name}) or 0
        return max(self._latest[name] for name in names)

    def latest_body(self, kind: type[B]) -> B | None:
        entry = self.latest(kind)
        return entry.body if entry and isinstance(entry.body, kind) else None

    def custody(self) -> Entry | None:
        """The entry that says which copy of the ledger may be written."""
        return next(iter(self.last(1, roles.KINDS)), None) if self.head.seq else None

    def rotations(self, before: int = 2**62) -> list[Rotation]:
        return [e.body for e in self.every(Rotation) if isinstance(e.body, Rotation) and e.seq < before]

    def keys(self, before: int = 2**62) -> list[str]:
        """The persona's public keys in order, up to that entry."""
        if not (first := self.get(1)) or not isinstance(first.body, Persona):
            raise self.database.damaged(Phrase("flaw.missing", seq=1))
        return chain.keys(first.body.public_key, self.rotations(before))

    def choice_at(self, seq: int) -> ModelChoice | None:
        choice = self.latest(ModelChoice, before=seq)
        return choice.body if choice and isinstance(choice.body, ModelChoice) else None

    def target_of(self, request: Entry) -> Target | None:
        return choice.target if (choice := self.choice_at(request.seq)) else None

    def every(self, kind: type[Body]) -> list[Entry]:
        """For kinds of which a life has few."""
        return self._read(_whole.where(entries.c.kind == kind_of(kind)).order_by(entries.c.seq))

    def after(self, seq: int, limit: int = PAGE) -> list[Entry]:
        return self._read(_after, seq=seq, count=limit)

    def last(self, count: int, kinds: Sequence[str]) -> list[Entry]:
        found = [entry for kind in kinds for entry in self._read(_by_kind, kind=kind, count=count)]
        return sorted(found, key=lambda entry: entry.seq)[-count:]

    def where(
        self, *conditions: ColumnElement[bool], newest: int | None = None, oldest: int | None = None
    ) -> list[Entry]:
        """For the queries of other modules. In order, all or the `oldest` few; or the `newest` few, newest first."""
        query = _whole.where(*conditions)
        if newest or oldest:
            return self._read(query.order_by(entries.c.seq.desc() if newest else entries.c.seq).limit(newest or oldest))
        return sorted(self._read(query), key=lambda entry: entry.seq)

    def version(self, path: str) -> Entry | None:
        """The current one. That of a deleted file has no text."""
        return next(iter(self._read(_by_path, path=path)), None)

    def files(self, *, deleted: bool = False, heard_by: Audience | None = None) -> dict[str, int]:
        """Each path with the seq of its current version, newest first."""
        query = select(files.c.path, files.c.seq).order_by(files.c.seq.desc())
        if heard_by:
            query = query.join(entries, entries.c.seq == files.c.seq).where(
                recall_index.heard(heard_by, entries.c.audience)
            )
        with self.database.reading() as connection:
            return dict(connection.execute(query if deleted else query.where(files.c.present)).all())

    def pending(self) -> list[Entry]:
        """The candidates that wait for the owner."""
        return self._read(_whole.where(entries.c.seq.in_(select(pending.c.seq))).order_by(entries.c.seq))

    def forgotten(self, seqs: Collection[int]) -> set[int]:
        with self.database.reading() as connection:
            return set(connection.scalars(select(forgotten.c.seq).where(forgotten.c.seq.in_(seqs))))

    def is_erased(self, post: str) -> bool:
        with self.database.reading() as connection:
            return bool(prepared_statements.run(connection, _by_post, {"post": short(post)}).fetchall())

    def imported(self, keys: Collection[str]) -> set[str]:
        with self.database.reading() as connection:
            return set(connection.scalars(select(imports.c.key).where(imports.c.key.in_(keys))))

    def waiting(self) -> dict[int, int]:
        """The unanswered messages in order, each with its `takes`. A full disk can leave a turn staged."""
        with self.database.reading() as connection:
            rows = prepared_statements.run(connection, _waiting).fetchall()
        taken = {seq for entry in self.staged if entry.kind == "turn" for seq in entry.cites}
        return dict(sorted((seq, takes or int(seq in taken)) for seq, takes in rows))

    def message_with(self, key: str) -> int | None:
        with self.database.reading() as connection:
            found = prepared_statements.run(connection, _by_key, {"key": short(key)}).fetchall()
        return found[0][0] if found else None

    def outcome(self, message: int) -> Entry | None:
        with self.database.reading() as connection:
            found = prepared_statements.run(connection, _outcome, {"seq": message}).fetchall()
        return self.get(found[0][0]) if found and found[0][0] else None

    def scan(self, after: int = 0, limit: int = 2**62) -> Generator[tuple[Entry, bytes | None, bool]]:
        """Entries with their bodies as stored, and whether those are sound. For verifying and copying only."""
        while limit:
            left, limit = limit, 0
            with self.database.reading() as connection:
                for row in connection.execute(_after, {"seq": after, "count": min(left, SCANNED)}):
                    yield from_row(row)
                    after, left = max(row.seq, after + 1), left - 1
                    limit = left

    def _erase(self, connection: Connection, seqs: Sequence[int]) -> None:
        listed = False
        for at in range(0, len(seqs), PAGE):
            listed |= recall_index.unlist(connection, self.some(seqs[at : at + PAGE]))
            connection.execute(delete(bodies).where(bodies.c.seq.in_(seqs[at : at + PAGE])))
        if listed:
            recall_terms.of(connection).merge(connection, wholly=True)
        if self.database.is_shared:
            connection.execute(update(site).values(unscrubbed=True))

    def _link(self, drafts: Sequence[EntryDraft], view: View, generation: int | None) -> list[tuple[Entry, bytes]]:
        linked, before, at = [], self.tip, clock.now()
        for draft in drafts:
            linked.append(chain.link(before, draft, view, at, os.urandom(16), generation or before.generation))
            before = linked[-1][0]
        return linked

    def _read(self, query: Select[Any], **values: object) -> list[Entry]:
        with self.database.reading() as connection:
            return [self._light(*from_row(row)) for row in connection.execute(query, values)]

    def _light(self, entry: Entry, _: bytes | None, sound: bool) -> Entry:
        """Without a file's bytes, so that a page of entries stays small."""
        if not sound:
            raise self.database.damaged(Phrase("flaw.digest", seq=entry.seq))
        return replace(entry, body=replace(entry.body, data=b"")) if isinstance(entry.body, File) else entry
