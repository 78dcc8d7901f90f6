"""Review: the rules that decide whether a change which the agent proposes to its memory is made.

A change comes as a fact from a sleep or a settle, or as a passage from the `write` tool. Either becomes a `Candidate`
whose verdict is to commit it, to wait for the owner, or to reject it. `ReviewReason` explains each reason.
"""

from collections.abc import Iterable, Mapping, Sequence
from datetime import date, tzinfo
from typing import Literal, NamedTuple

from msgspec import Struct

from samestream.core.bench.tokens import TokenRates
from samestream.core.entries import Audience, Candidate, Entry, EntryDraft, Imported, ReviewReason, Verdict
from samestream.core.fold import Row
from samestream.core.memory import corrections, evidence, versions
from samestream.core.memory.corrections import NotedText
from samestream.core.memory.evidence import FAITHFUL_SHARE, has_pattern, substantive_terms, supported_share
from samestream.core.memory.note_format import is_dated_by, make_dated_line, split_statements, without_date
from samestream.core.memory.passing_notes import MOOD, PASSING_NOTE, WISH_TO_KEEP, last_day_to_keep, will_pass
from samestream.core.memory.persona_files import PERSONA_FILES, overflow_note_of
from samestream.core.timestamps import to_datetime
from samestream.core.trust import audiences

MAX_FACT_CHARS = 500
MAX_QUOTE_CHARS = 2000
COMPARED_NOTES = 5  # The review compares each candidate with this many similar notes.
MAX_WAITING_CANDIDATES = 100  # Coding tools may have this many proposals waiting for the owner.

# These are shares of a claim's terms that are in its evidence.
QUOTED_SHARE = 0.5  # A fact must have this share from the quoted sentences themselves.
RELATED_SHARE = 0.34  # With less, it is about something else.


class ProposedFact(Struct, frozen=True):
    """A fact that a sleep or a settle proposes. The fields are those of the model's JSON."""

    quote: str
    fact: str = ""  # If this is empty, the quote itself is the fact.
    note: str = ""  # This is the model's name for the note that it belongs in.
    replaces: str = ""  # This is the noted statement that it corrects.
    passing: bool = False  # It is a mood or a lapse.


class ProposedWrite(Struct, frozen=True):
    """A passage that the `write` tool proposes to put in the place of `old`."""

    path: str
    old: str
    text: str
    quote: str
    is_whole_file: bool  # `old` is the whole file, which the agent may never have read.


class ReviewContext(Struct, frozen=True):
    """All that review needs to know besides the change itself."""

    rows: Sequence[Row]  # Evidence may come from these.
    # These are the current versions of the file in question, of the notes like it, and of user.md, by their paths.
    files: Mapping[str, Entry]
    waiting: Sequence[Candidate]  # These wait for the owner.
    struck_lines: Mapping[str, int]  # The owner has lately taken these lines out of some file, each at that seq.
    policy: Literal["auto", "ask"]
    zone: tzinfo | None
    persona_file_tokens: int  # The agent may fill a persona file only this far, since it is in every request.
    default_user_text: str  # This is what a new user.md says, which is nobody's words.
    audience: Audience  # This is the audience of the model's answer.
    may_change_persona: bool  # The contract lets the persona change.
    is_persona_public: bool  # Some group hears the persona.


class _Change(NamedTuple):
    """A candidate before it has a verdict."""

    path: str
    old: str
    text: str
    quote: str
    sources: Sequence[Entry]


def sort_as_said(facts: Iterable[ProposedFact], rows: Sequence[Row]) -> list[ProposedFact]:
    """Sort facts by when they were said, so that a correction is applied after what it corrects."""

    def source_seq(fact: ProposedFact) -> int:
        quoted = evidence.find_quote(fact.quote, rows)
        return quoted.entry.seq if quoted else 0

    return sorted(facts, key=source_seq)


def review_fact(fact: ProposedFact, path: str | None, context: ReviewContext) -> EntryDraft:
    """Review a fact for the note `path`. It has the model's words if they keep to the quote, or else the owner's."""
    claim = (fact.fact or fact.quote)[:MAX_FACT_CHARS]
    change = _Change(path or "", old="", text=claim, quote=fact.quote, sources=[])
    quoted = evidence.find_quote(fact.quote, context.rows)
    if not quoted:
        return _reject(change, "unquoted", context)

    source = quoted.entry
    said = evidence.without_questions(quoted.sentences)
    change = change._replace(sources=[source])
    if not path or not audiences.hears(context.audience, audiences.of_path(path)):
        return _reject(change, "place", context)
    if not substantive_terms(claim) or not said:
        return _reject(change, "trivial", context)
    if supported_share(claim, said) < RELATED_SHARE:
        return _reject(change, "unsupported", context)

    is_faithful = _is_fact_faithful(claim, said, source, path, context)
    if not fact.fact or (not is_faithful and _can_be_noted_verbatim(said, source)):
        claim = f'"{said[:MAX_FACT_CHARS]}"'
        change = change._replace(text=claim)
        is_faithful = True
    if _was_struck_since(claim, source, context):
        return _reject(change, "edited", context)

    is_imported = isinstance(source.body, Imported)
    is_passing = will_pass(claim, said, is_marked_passing=fact.passing)
    if is_passing and is_imported:
        return _reject(change, "passing", context)  # A mood from an imported history has passed already.
    if is_passing:
        change = change._replace(path=audiences.narrowed_path(PASSING_NOTE, context.audience))
    may_be_correction = bool(fact.replaces) or has_pattern(evidence.CHANGE, said)
    if corrections.is_known(claim, change.path, _noted_texts(context), exactly=may_be_correction):
        return _reject(change, "known", context)

    if not is_passing:
        change = _place_fact(fact, change, context, may_change_persona=context.may_change_persona and not is_imported)
    day = _day_said(source, context.zone)
    until = last_day_to_keep(day) if is_passing else None
    line = make_dated_line(claim, day, change.old, until)
    doubt: ReviewReason | None = None
    if change.old and not _is_safe_correction(change, said, source, context):
        doubt = "removes"
    elif not is_faithful:
        doubt = "unsupported"
    verdict, reason = _judge(change.path, change.sources, source.seq, doubt, context)
    return _candidate(change._replace(text=line), verdict, reason, context)


def review_write(write: ProposedWrite, turn: Sequence[Entry], seen: int, context: ReviewContext) -> EntryDraft:
    """Review a passage that the agent writes during `turn`, having seen the ledger up to the seq `seen`."""
    path = write.path
    quoted = evidence.find_quote(write.quote, context.rows)
    sources = _sources_of_write(path, [quoted.entry, *turn] if quoted else turn)
    change = _Change(path, write.old, write.text, write.quote, sources)
    owners_words = _first_hand_text(source for source in sources if source.kind == "message")
    is_asked_for = has_pattern(WISH_TO_KEEP, owners_words)
    added = _added_statements(write)

    if write.quote and not quoted:
        return _reject(change, "unquoted", context)
    if quoted and quoted.entry not in sources:
        return _reject(change, "not_owner", context)
    if _is_edited_by_owner(path, seen, context):
        return _reject(change, "edited", context)
    if path in PERSONA_FILES and has_pattern(MOOD, added) and not is_asked_for:
        return _reject(change, "passing", context)
    if _overfills(change, context):
        return _reject(change, "full", context)
    noted_texts = _noted_texts(context)
    if added and all(
        corrections.is_known(line, path, noted_texts, exactly=bool(write.old)) for line in added.splitlines()
    ):
        return _reject(change, "known", context)

    doubt: ReviewReason | None = None
    if corrections.removes_too_much(
        write.old, write.text, owners_words, context.default_user_text, maybe_unread=write.is_whole_file
    ):
        doubt = "removes"
    elif not _is_write_faithful(added, change, quoted, context, is_asked_for=is_asked_for):
        doubt = "unsupported"
    verdict, reason = _judge(path, sources, seen, doubt, context)
    return _candidate(change, verdict, reason, context)


# The rules for every change
# ==========================


def _judge(
    path: str, sources: Sequence[Entry], seen: int, doubt: ReviewReason | None, context: ReviewContext
) -> tuple[Verdict, ReviewReason | None]:
    """Return the verdict and its reason. `doubt` is any reason to wait that the change's own rules have found."""
    if not sources:
        return "reject", "unquoted"
    if path in PERSONA_FILES:
        if any(source.kind != "message" for source in sources):
            return "reject", "not_owner"
        if not context.may_change_persona:
            return "reject", "contract"
        if not audiences.hears("owner", context.audience):
            return "wait", "wider"
        if context.is_persona_public and PERSONA_FILES[path] == "shared":
            return "wait", "public"
    elif not audiences.hears(versions.audience_of(path, context.files.get(path)), context.audience):
        return "wait", "wider"
    if _is_edited_by_owner(path, seen, context):
        return "wait", "edited"
    if doubt:
        return "wait", doubt
    if context.policy == "ask":
        return "wait", "policy"
    return "commit", None


def _is_edited_by_owner(path: str, seen: int, context: ReviewContext) -> bool:
    """Return whether the owner changed the file after the seq `seen`. The owner's edit always wins."""
    version = context.files.get(path)
    return version is not None and version.actor == "owner" and version.seq > seen


def _overfills(change: _Change, context: ReviewContext) -> bool:
    """Return whether the change makes a persona file grow past its limit."""
    if change.path not in PERSONA_FILES:
        return False
    rates = TokenRates()
    growth = rates.of_text(change.text) - rates.of_text(change.old)
    return growth > 0 and rates.of_text(_file_text(change.path, context)) + growth > context.persona_file_tokens


def _noted_texts(context: ReviewContext) -> list[NotedText]:
    """Return what is noted, and what waits to be."""
    files = [NotedText(path, _file_text(path, context)) for path in context.files]
    waiting = [NotedText(candidate.path, candidate.text) for candidate in context.waiting]
    return files + waiting


def _file_text(path: str, context: ReviewContext) -> str:
    return versions.text_of(context.files.get(path)) or ""


def _reject(change: _Change, reason: ReviewReason, context: ReviewContext) -> EntryDraft:
    return _candidate(change, "reject", reason, context)


def _candidate(change: _Change, verdict: Verdict, reason: ReviewReason | None, context: ReviewContext) -> EntryDraft:
    body = Candidate(change.path, change.old, change.text, change.quote[:MAX_QUOTE_CHARS], verdict, reason)
    cites = tuple(source.seq for source in change.sources)
    return EntryDraft(body, "agent", cites, context.audience)


# The rules for a fact
# ====================


def _is_fact_faithful(claim: str, said: str, source: Entry, path: str, context: ReviewContext) -> bool:
    """Return whether a claim keeps to the quoted sentences. The rest of their entry and the notes may supply names."""
    if supported_share(claim, said) < QUOTED_SHARE:
        return False
    whole_source = evidence.without_questions(evidence.first_hand_text(source) or "")
    background = f"{whole_source} {_file_text(path, context)} {_file_text('user.md', context)} {path}"
    return supported_share(claim, background) >= FAITHFUL_SHARE and evidence.agrees_on_denial(claim, said)


def _can_be_noted_verbatim(said: str, source: Entry) -> bool:
    return source.kind in evidence.SPOKEN_KINDS and evidence.can_stand_as_note(said)


def _was_struck_since(claim: str, source: Entry, context: ReviewContext) -> bool:
    """Return whether the owner took a line like the claim out of a file after its source was said."""
    later_lines = (line for line, seq in context.struck_lines.items() if seq > source.seq)
    return any(supported_share(claim, line) >= FAITHFUL_SHARE for line in later_lines)


def _place_fact(fact: ProposedFact, change: _Change, context: ReviewContext, *, may_change_persona: bool) -> _Change:
    """Aim a fact at the statement that it corrects, if any. A new one that its persona file cannot take gets a note."""
    texts = [noted for noted in _noted_texts(context) if may_change_persona or noted.path not in PERSONA_FILES]
    owners_words = "" if fact.fact else change.text
    outdated = corrections.find_outdated(owners_words, fact.replaces, texts)
    if outdated:
        return change._replace(path=outdated.path, old=outdated.text)
    if _overfills(change, context) or (change.path == "user.md" and not may_change_persona):
        return change._replace(path=overflow_note_of(change.path))
    return change


def _is_safe_correction(change: _Change, said: str, source: Entry, context: ReviewContext) -> bool:
    """Return whether a fact can replace its old statement without the owner being asked."""
    if not corrections.is_safe_to_replace(change.old, f"{change.text} {said}"):
        return False
    if change.old not in _file_text(change.path, context):
        return False  # It is only in a candidate that waits.
    if isinstance(source.body, Imported):  # An old message must not overrule what was noted after it.
        return is_dated_by(change.old, _day_said(source, context.zone))
    return True


def _day_said(source: Entry, zone: tzinfo | None) -> date:
    said_at = source.body.at if isinstance(source.body, Imported) else source.at
    return to_datetime(said_at, zone).date()


# The rules for a write
# =====================


def _sources_of_write(path: str, entries: Iterable[Entry]) -> list[Entry]:
    """Return the entries that count as evidence for that file, each once. A persona file rests on messages alone."""
    entries_by_seq = {entry.seq: entry for entry in entries}
    sources = [entry for entry in entries_by_seq.values() if evidence.first_hand_text(entry)]
    if path in PERSONA_FILES:
        return [source for source in sources if source.kind == "message"]
    return sources


def _first_hand_text(sources: Iterable[Entry]) -> str:
    return "\n".join(evidence.first_hand_text(source) or "" for source in sources)


def _added_statements(write: ProposedWrite) -> str:
    """Return the statements that a write adds, one to a line and without their dates."""
    old_statements = set(split_statements(write.old))
    added = [statement for statement in split_statements(write.text) if statement not in old_statements]
    return "\n".join(map(without_date, added))


def _is_write_faithful(
    added: str, change: _Change, quoted: evidence.QuoteSource | None, context: ReviewContext, *, is_asked_for: bool
) -> bool:
    """Return whether what a write adds keeps to its sources. The old passage and user.md may supply names."""
    said = _first_hand_text(change.sources)
    background = f"{said} {change.old} {_file_text('user.md', context)} {change.path}"
    is_supported = (
        supported_share(added, background) >= FAITHFUL_SHARE and supported_share(added, said) >= RELATED_SHARE
    )
    if is_supported and evidence.agrees_on_denial(added, quoted.sentences if quoted else said):
        return True
    if not is_asked_for or change.path in PERSONA_FILES:
        return False
    replies = evidence.replies_to_save_from(context.rows)
    return any(supported_share(added, f"{background} {reply}") >= FAITHFUL_SHARE for reply in replies)
