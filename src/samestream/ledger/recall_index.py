"""This module keeps and searches the index behind recall. It takes terms and returns passage numbers; it never ranks.

Each searchable entry has a row in `passages`, and `recall_terms` lists its terms under that row's number. Talk is
numbered consecutively within a conversation, with a gap between two conversations, so that nearby numbers are
neighbours. Tool results are numbered from `FIRST_RESULT_NUMBER`, and notes from `FIRST_NOTE_NUMBER`. A note's old
version loses its row, which hides its terms from every search. A note is also listed under the terms of its names.
A long file has a row for each of its parts, which `core.recall.file_parts` numbers.
"""

from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import msgspec
from sqlalchemy import (
    ColumnElement,
    Connection,
    Select,
    and_,
    bindparam,
    delete,
    false,
    func,
    insert,
    or_,
    select,
    true,
    update,
)

from samestream.core import kinds
from samestream.core.entries import Audience, Entry, Scope
from samestream.core.recall import ranks
from samestream.core.recall.file_parts import FIRST_PART_NUMBER, number_of_later_part
from samestream.core.recall.note_names import name_terms
from samestream.core.recall.query_dates import Span
from samestream.core.recall.ranks import FIRST_NOTE_NUMBER, FIRST_RESULT_NUMBER, IndexedPassage
from samestream.core.recall.searchable_entries import TALK_KINDS, SearchableText, count_parts, searchable_text_of
from samestream.core.recall.term_weights import Holders
from samestream.core.recall.terms import distinct_terms_of, split_terms
from samestream.core.trust import audiences
from samestream.core.trust.audiences import Reach
from samestream.ledger import prepared_statements, recall_terms, schema
from samestream.ledger.schema import imports, passages, visits

# These are the values of `passages.hidden`. Each hides a passage from more readers than the one before.
VISIBLE = 0
SEALED = 1  # The passage is hidden from other visits.
FORGOTTEN = 2  # The passage is hidden from all models, and the owner can still find it.
ERASED = 3  # The passage is hidden from everyone, and keeps only its number.

HISTORY_NUMBERS = range(FIRST_NOTE_NUMBER)
NOTE_NUMBERS = range(FIRST_NOTE_NUMBER, schema.UNBOUNDED)

ERASED_COLUMNS = {"at": 0, "speaker": "", "length": 0, "traits": 0, "hidden": ERASED}

_IS_LATER_PART = passages.c.n.between(FIRST_PART_NUMBER, FIRST_NOTE_NUMBER - 1)
_INSERT_PASSAGE = insert(passages)
_DELETE_PASSAGE = delete(passages).where(passages.c.n == bindparam("number"))
_SELECT_LAST_TALK = (
    select(
        passages.c.n,
        passages.c.seq,
        schema.entries.c.at,
        schema.entries.c.kind == "imported",
        passages.c.visit,
        schema.entries.c.audience,  # That of the passage can change, and the numbers must follow from the headers.
    )
    .join(schema.entries, schema.entries.c.seq == passages.c.seq)
    .where(passages.c.n < FIRST_RESULT_NUMBER)
    .order_by(passages.c.n.desc())
    .limit(1)
)


class _TalkPassage(NamedTuple):
    """This is what must be known of one passage of talk in order to number the next."""

    number: int
    seq: int
    at: int
    is_imported: bool
    visit: int
    audience: str


def add(connection: Connection, entries: Iterable[Entry]) -> None:
    """Index the entries that recall can find.

    Talk is numbered even if it has no text. The numbers then follow from the headers alone, so a ledger with erased
    bodies gives the same numbers when its index is built again.
    """
    searchable = []
    for entry in entries:
        text = searchable_text_of(entry)
        if text or entry.kind in TALK_KINDS:
            searchable.append((entry, text))
    if not searchable:
        return

    last_row = prepared_statements.run(connection, _SELECT_LAST_TALK).fetchone()
    last_talk = _TalkPassage._make(last_row) if last_row else None
    rows = []
    terms_by_number = {}
    for entry, text in searchable:
        scope = scope_of(connection, entry)
        if scope == "instant":
            continue
        if entry.kind in TALK_KINDS:
            last_talk = _next_talk_passage(last_talk, entry)
            number = last_talk.number
        else:
            number = _standalone_number(kinds.of(entry).search, entry.seq)

        row = {"n": number, "seq": entry.seq, "visit": entry.visit, "audience": entry.audience} | ERASED_COLUMNS
        if text:
            all_terms = _terms_of(text)
            distinct_terms = list(dict.fromkeys(all_terms))
            terms_by_number[number] = distinct_terms + name_terms(text.names)
            row["at"] = text.at
            row["speaker"] = "" if entry.kind == "imported" else text.speaker  # A name is kept in `imports`.
            row["length"] = len(distinct_terms)
            row["traits"] = ranks.traits_of(text.text, all_terms)
            row["hidden"] = SEALED if scope == "session" else VISIBLE
        rows.append(row)

    if rows:
        prepared_statements.run(connection, _INSERT_PASSAGE, *rows)
    if terms_by_number:
        recall_terms.term_index_for(connection).add(connection, terms_by_number)
    for entry, _ in searchable:
        add_later_parts(connection, entry)


def add_later_parts(connection: Connection, entry: Entry) -> None:
    """Index what follows the first part of a long file. Each part has the audience and the traits of the first."""
    if count_parts(entry) == 1:
        return
    is_first_part = passages.c.n == _standalone_number("result", entry.seq)
    first_row = connection.execute(select(passages).where(is_first_part)).mappings().first()
    if not first_row:
        return  # Recall never finds this file.
    terms_by_number = _terms_of_later_parts(entry)
    rows = [dict(first_row) | {"n": number, "length": len(terms)} for number, terms in terms_by_number.items()]
    prepared_statements.run(connection, _INSERT_PASSAGE, *rows)
    recall_terms.term_index_for(connection).add(connection, terms_by_number)


def add_names(connection: Connection, versions: Iterable[Entry]) -> None:
    """List these versions of notes under their names, in an index from before names had terms of their own."""
    terms_by_number = {}
    for version in versions:
        text = searchable_text_of(version)
        terms = name_terms(text.names) if text else []
        if terms:
            terms_by_number[_standalone_number("note", version.seq)] = terms
    if terms_by_number:
        recall_terms.term_index_for(connection).add(connection, terms_by_number)


def scope_of(connection: Connection, entry: Entry) -> Scope:
    """Return the scope of the visit whose transcript holds the entry.

    A visit that is unknown, as it may be after damage, counts as a session, so that other visits cannot find it.
    """
    if not entry.bench or entry.kind == "memory_commit":
        return "continuity"
    scope: Scope | None = connection.scalar(select(visits.c.scope).where(visits.c.seq == entry.visit))
    return scope or "session"


def remove_note(connection: Connection, seq: int) -> None:
    """Take a note's outdated version out of every search."""
    connection.execute(_DELETE_PASSAGE, {"number": _standalone_number("note", seq)})


def hide(connection: Connection, seqs: Sequence[int], *, erased: bool) -> None:
    """Hide the passages of entries that were forgotten or erased. Erased talk keeps its row, to keep its number."""
    is_chosen = passages.c.seq.in_(seqs)
    if erased:
        connection.execute(delete(passages).where(is_chosen, passages.c.n >= FIRST_RESULT_NUMBER))
    new_values = ERASED_COLUMNS if erased else {"hidden": FORGOTTEN}
    connection.execute(update(passages).where(is_chosen, passages.c.hidden < ERASED).values(new_values))


def show_again(connection: Connection, seqs: Sequence[int]) -> None:
    """Make the passages of entries that were forgotten as visible as they were before."""
    is_forgotten = passages.c.seq.in_(seqs) & (passages.c.hidden == FORGOTTEN)
    streamed_visits = select(visits.c.seq).where(visits.c.scope == "continuity")
    is_streamed = (passages.c.visit == 0) | passages.c.visit.in_(streamed_visits)
    is_note = passages.c.n >= FIRST_NOTE_NUMBER
    connection.execute(update(passages).where(is_forgotten, is_streamed | is_note).values(hidden=VISIBLE))
    connection.execute(update(passages).where(is_forgotten).values(hidden=SEALED))


def narrow(connection: Connection, seqs: Sequence[int], limit: Audience) -> None:
    """Make the audience of these entries' passages no wider than `limit`."""
    is_chosen = passages.c.seq.in_(seqs)
    for audience in connection.scalars(select(passages.c.audience).where(is_chosen).distinct()).all():
        of_audience = update(passages).where(is_chosen, passages.c.audience == audience)
        connection.execute(of_audience.values(audience=audiences.narrowed_to(audience, limit)))


def remove_terms(connection: Connection, entries: Sequence[Entry]) -> set[str]:
    """Remove the terms of these entries, and return the tables in which their bytes stay until those are rewritten.

    The entries must still have their bodies, from which the terms are worked out.
    """
    indexed = [entry for entry in entries if searchable_text_of(entry) and scope_of(connection, entry) != "instant"]
    query = select(passages.c.seq, passages.c.n).where(passages.c.seq.in_([entry.seq for entry in indexed]))
    number_by_seq = dict(connection.execute(query.where(~_IS_LATER_PART)).all())

    terms_by_number = {}
    for entry in indexed:
        text = searchable_text_of(entry)
        if text:
            # A note's old version has no row, but its terms are still listed under its number.
            number = number_by_seq.get(entry.seq) or _standalone_number(kinds.of(entry).search, entry.seq)
            terms_by_number[number] = list(dict.fromkeys(_terms_of(text))) + name_terms(text.names)
            terms_by_number |= _terms_of_later_parts(entry)
    if not terms_by_number:
        return set()
    return recall_terms.term_index_for(connection).remove(connection, terms_by_number)


def history_size(connection: Connection) -> int:
    """Return the last number of talk, which is a cheap estimate of how many passages the history has."""
    return connection.scalar(_SELECT_LAST_TALK) or 0


def count_notes(connection: Connection, from_number: int = FIRST_NOTE_NUMBER) -> int:
    return connection.scalar(select(func.count()).where(passages.c.n >= from_number)) or 0


def find_by_terms(connection: Connection, reach: Reach, wanted: Sequence[str], among: range, limit: int) -> Holders:
    """Return the newest passages that hold all the terms, among `HISTORY_NUMBERS` or `NOTE_NUMBERS`."""
    term_index = recall_terms.term_index_for(connection)
    query = _search_query(term_index, reach, len(wanted), among)
    # Each column comes as one text with commas, which costs a tenth of what as many rows would.
    numbers, lengths = map(_split_integers, term_index.search(connection, query, among, wanted, limit))
    return dict(zip(numbers, lengths, strict=True))


def find_by_time(connection: Connection, reach: Reach, spans: Sequence[Span], limit: int) -> list[int]:
    """Return, in order, the numbers of the newest passages from any of these spans of time."""
    is_in_a_span = or_(*(passages.c.at.between(start, end - 1) for start, end in spans))
    query = select(passages.c.n).where(is_in_a_span, *_reach_conditions(reach))
    newest = query.order_by(passages.c.at.desc(), passages.c.n.desc()).limit(limit)
    return sorted(connection.scalars(newest))


def describe_passages(connection: Connection, reach: Reach, numbers: Collection[int]) -> list[IndexedPassage]:
    """Return what ranking needs to know of these passages, leaving out those beyond the reach."""
    rows = connection.execute(_description_query(reach), {"numbers": sorted(numbers)})
    return [IndexedPassage._make(row) for row in rows]


def audience_condition(listener: Audience, audience: ColumnElement[str]) -> ColumnElement[bool]:
    """Return the condition that the listener may hear a row's audience. It must agree with `audiences.hears`."""
    if audiences.is_room(listener):
        return or_(audience == listener, audience == "shared")
    exclusions = [audience != narrow for narrow in audiences.NARROW_AUDIENCES if not audiences.hears(listener, narrow)]
    return and_(true(), *exclusions)


def _next_talk_passage(previous: _TalkPassage | None, entry: Entry) -> _TalkPassage:
    if previous is None:
        number = ranks.CONVERSATION_GAP
    elif _continues_conversation(previous, entry):
        number = previous.number + 1
    else:
        number = previous.number + ranks.CONVERSATION_GAP
    return _TalkPassage(number, entry.seq, entry.at, entry.kind == "imported", entry.visit, entry.audience)


def _continues_conversation(previous: _TalkPassage, entry: Entry) -> bool:
    is_imported = entry.kind == "imported"
    if previous.is_imported != is_imported or previous.visit != entry.visit or previous.audience != entry.audience:
        return False
    if is_imported:
        # The header has only the time of the import, so it is the citation that links a conversation.
        return previous.seq in entry.cites
    return abs(entry.at - previous.at) < ranks.CONVERSATION_PAUSE_MS


def _standalone_number(search: kinds.Search, seq: int) -> int:
    """Return the number of a note or a tool result, which is far enough from all others to have no neighbours."""
    first_number = FIRST_NOTE_NUMBER if search == "note" else FIRST_RESULT_NUMBER
    return first_number + seq * ranks.CONVERSATION_GAP


def _split_integers(joined: str) -> list[int]:
    return msgspec.json.decode(f"[{joined}]", type=list[int])


def _terms_of(text: SearchableText) -> list[str]:
    return split_terms(f"{text.title} {text.text}")


def _terms_of_later_parts(entry: Entry) -> dict[int, list[str]]:
    """Return the terms of each part of a long file after its first, by the part's number. Any other entry has none."""
    parts = {part: searchable_text_of(entry, part) for part in range(1, count_parts(entry))}
    return {number_of_later_part(entry.seq, part): distinct_terms_of(text.text) for part, text in parts.items() if text}


@lru_cache(maxsize=16)
def _search_query(term_index: recall_terms.TermIndex, reach: Reach, term_count: int, among: range) -> Select[Any]:
    return term_index.search_query(term_count, among, *_reach_conditions(reach))


@lru_cache(maxsize=16)
def _description_query(reach: Reach) -> Select[Any]:
    is_chosen = passages.c.n.in_(bindparam("numbers", expanding=True))
    imported_speaker = select(imports.c.speaker).where(imports.c.seq == passages.c.seq).scalar_subquery()
    query = select(passages.c.n, passages.c.seq, func.coalesce(imported_speaker, passages.c.speaker), passages.c.traits)
    return query.where(is_chosen, *_reach_conditions(reach)).order_by(passages.c.n)


def _reach_conditions(reach: Reach) -> Iterator[ColumnElement[bool]]:
    """Yield the conditions that a passage is within the reach. They must agree with `audiences.is_in_reach`."""
    yield audience_condition(reach.audience, passages.c.audience)

    is_shown = passages.c.hidden <= (FORGOTTEN if reach.by_owner else VISIBLE)
    is_note = passages.c.n >= FIRST_NOTE_NUMBER
    is_history = passages.c.n < FIRST_NOTE_NUMBER
    alternatives = []
    if reach.notes and reach.history:
        alternatives.append(is_shown)
    elif reach.notes:
        alternatives.append(is_shown & is_note)
    elif reach.history:
        alternatives.append(is_shown & is_history)
    if reach.visit:
        alternatives.append((passages.c.visit == reach.visit) & is_history & (passages.c.hidden <= SEALED))
    yield or_(false(), *alternatives)

    if reach.within:
        start, end = reach.within
        yield passages.c.at.between(start, end - 1)
