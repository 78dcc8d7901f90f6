"""Review: what becomes of a change that the agent proposes to its memory."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import tzinfo
from typing import Literal

from msgspec import Struct

from samestream.core.bench.tokens import TokenRates
from samestream.core.entries import Audience, Candidate, Entry, EntryDraft, Imported, Reply, ReviewReason, Verdict
from samestream.core.fold import Row
from samestream.core.memory import evidence, merges, notes, versions
from samestream.core.memory.evidence import says, substance, support
from samestream.core.memory.persona_files import PERSONA_FILES
from samestream.core.times import dated
from samestream.core.trust import audiences

FAITHFUL, UNRELATED = 0.8, 0.34  # shares of a claim that are in its evidence
LONGEST_FACT = 500


class ProposedFact(Struct, frozen=True):
    """What a sleep or a settle proposes."""

    quote: str
    fact: str = ""  # empty: the quote itself
    note: str = ""
    replaces: str = ""
    passing: bool = False


class ReviewContext(Struct, frozen=True):
    rows: Sequence[Row]  # where evidence may come from
    files: Mapping[str, Entry]  # the current versions of the file in question, of those like it, and of user.md
    waiting: Sequence[Candidate]
    struck: Mapping[str, int]  # lines that the owner has lately taken out of any file, and at which entry
    policy: Literal["auto", "ask"]
    zone: tzinfo | None
    room: int  # the tokens that the agent may fill a persona file to, since it is in every request
    stock: str  # what a new user.md says, which is nobody's words
    audience: Audience  # of the model's answer
    persona: bool  # whether the contract lets the persona change
    public: bool  # whether any group hears the persona


class ProposedWrite(Struct, frozen=True):
    """What the `write` tool proposes."""

    path: str
    old: str
    text: str
    quote: str
    whole: bool  # `old` is the whole file, which the agent may never have read


def in_order(facts: Iterable[ProposedFact], rows: Sequence[Row]) -> list[ProposedFact]:
    """As they were said, so that the later word is the last."""
    return sorted(facts, key=lambda fact: found[0].seq if (found := evidence.source_of(fact.quote, rows)) else 0)


def of_fact(fact: ProposedFact, path: str | None, grounds: ReviewContext) -> EntryDraft:
    """A line in the model's words if they keep to the quote, or else in the owner's own."""
    claim = (fact.fact or fact.quote)[:LONGEST_FACT]
    if not (found := evidence.source_of(fact.quote, grounds.rows)):
        return _candidate(grounds, path or "", "", claim, fact.quote, [], "reject", "unquoted")
    source, said = found[0], evidence.asserted(found[1])
    past = source.body if isinstance(source.body, Imported) else None
    day = dated((past or source).at, grounds.zone).date()
    persona = grounds.persona and not past

    def rejected(why: ReviewReason) -> EntryDraft:
        return _candidate(grounds, path or "", "", claim, fact.quote, [source], "reject", why)

    if not path or not audiences.hears(grounds.audience, audiences.of_path(path)):
        return rejected("place")
    if not substance(claim) or not said:
        return rejected("trivial")
    if (near := support(claim, said)) < UNRELATED:
        return rejected("unsupported")
    # The rest of the message and what is already noted may supply names, but most must be in the quoted sentences.
    known = f"{evidence.asserted(evidence.first_hand(source) or '')} {_text(grounds, path)} {_text(grounds, 'user.md')}"
    faithful = near >= 0.5 and support(claim, f"{known} {path}") >= FAITHFUL and evidence.agrees(claim, said)
    if not fact.fact or (not faithful and source.kind in evidence.SAID and evidence.is_telling(said)):
        claim, faithful = f'"{said[:LONGEST_FACT]}"', True
    if any(seq > source.seq and support(claim, line) >= FAITHFUL for line, seq in grounds.struck.items()):
        return rejected("edited")
    if passing := (fact.passing or says(evidence.MOOD, claim)) and not says(evidence.KEEP, said):
        if past:
            return rejected("passing")
        path = audiences.housed(notes.PASSING, grounds.audience)
    texts = _texts(grounds)
    if merges.is_known(claim, path, texts, exactly=bool(fact.replaces) or says(evidence.CHANGE, said)):
        return rejected("known")
    texts = [(name, text) for name, text in texts if persona or name not in PERSONA_FILES]
    path, old = (not passing and merges.outdated(claim if not fact.fact else "", fact.replaces, texts)) or (path, "")
    if not old and (_overfills(path, "", claim, grounds) or (path == "user.md" and not persona)):
        path = f"silt/more/{path}"
    text = notes.line(claim, day, old, passing)
    doubt: ReviewReason | None = None if faithful else "unsupported"
    if old and not (merges.is_safe_to_replace(old, f"{claim} {said}") and old in _text(grounds, path)):
        doubt = "removes"
    if old and past and not notes.is_older(old, day):
        doubt = "removes"
    return _candidate(
        grounds, path, old, text, fact.quote, [source], *_judged(path, [source], source.seq, doubt, grounds)
    )


def of_write(writing: ProposedWrite, turn: Sequence[Entry], seen: int, grounds: ReviewContext) -> EntryDraft:
    """A passage that the agent writes during `turn`, having seen the ledger up to `seen`."""
    path, old, text = writing.path, writing.old, writing.text
    found = evidence.source_of(writing.quote, grounds.rows)
    each_once = {entry.seq: entry for entry in (*(found[:1] if found else ()), *turn)}
    sources = [entry for entry in each_once.values() if evidence.first_hand(entry)]
    if path in PERSONA_FILES:
        sources = [source for source in sources if source.kind == "message"]
    told = "\n".join(evidence.first_hand(source) or "" for source in sources)
    wish = "\n".join(evidence.first_hand(source) or "" for source in sources if source.kind == "message")
    asked, before, base = says(evidence.KEEP, wish), set(notes.statements(old)), grounds.files.get(path)
    added = "\n".join(notes.undated(each) for each in notes.statements(text) if each not in before)
    removes = merges.removes_more(old, text, wish, grounds.stock, unread=writing.whole)

    def ruled(verdict: Verdict, why: ReviewReason | None) -> EntryDraft:
        return _candidate(grounds, path, old, text, writing.quote, sources, verdict, why)

    if writing.quote and not found:
        return ruled("reject", "unquoted")
    if found and found[0] not in sources:
        return ruled("reject", "not_owner")
    if base and base.actor == "owner" and base.seq > seen:
        return ruled("reject", "edited")
    if path in PERSONA_FILES and says(evidence.MOOD, added) and not asked:
        return ruled("reject", "passing")
    if _overfills(path, old, text, grounds):
        return ruled("reject", "full")
    if added and all(merges.is_known(each, path, _texts(grounds), exactly=bool(old)) for each in added.splitlines()):
        return ruled("reject", "known")
    known = f"{told} {old} {_text(grounds, 'user.md')} {path}"
    faithful = support(added, known) >= FAITHFUL and support(added, told) >= UNRELATED
    faithful = faithful and evidence.agrees(added, found[1] if found else told)
    if asked and path not in PERSONA_FILES:  # as in "save that recipe", which the owner has read
        replies = [row.entry.body.text for row in grounds.rows if isinstance(row.entry.body, Reply)]
        faithful = faithful or any(support(added, f"{known} {reply}") >= FAITHFUL for reply in replies[-3:])
    return ruled(*_judged(path, sources, seen, "removes" if removes else None if faithful else "unsupported", grounds))


def _judged(
    path: str, sources: Sequence[Entry], seen: int, doubt: ReviewReason | None, grounds: ReviewContext
) -> tuple[Verdict, ReviewReason | None]:
    """The rules that hold for every change. What the owner did to the file after `seen` wins."""
    base = grounds.files.get(path)
    if not sources:
        return "reject", "unquoted"
    if path in PERSONA_FILES:
        if any(source.kind != "message" for source in sources):
            return "reject", "not_owner"
        if not grounds.persona:
            return "reject", "contract"
        if not audiences.hears("owner", grounds.audience):
            return "wait", "wider"
        if grounds.public and PERSONA_FILES[path] == "shared":
            return "wait", "public"
    elif not audiences.hears(versions.audience_of(path, base), grounds.audience):
        return "wait", "wider"
    if base and base.actor == "owner" and base.seq > seen:
        return "wait", "edited"
    if doubt or grounds.policy == "ask":
        return "wait", doubt or "policy"
    return "commit", None


def _overfills(path: str, old: str, text: str, grounds: ReviewContext) -> bool:
    size = TokenRates().of_text
    growth = size(text) - size(old)
    return path in PERSONA_FILES and growth > 0 and size(_text(grounds, path)) + growth > grounds.room


def _texts(grounds: ReviewContext) -> list[tuple[str, str]]:
    """What is noted or waits to be, by path."""
    return [*((path, _text(grounds, path)) for path in grounds.files), *((c.path, c.text) for c in grounds.waiting)]


def _text(grounds: ReviewContext, path: str) -> str:
    return versions.text_of(grounds.files.get(path)) or ""


def _candidate(
    grounds: ReviewContext,
    path: str,
    old: str,
    text: str,
    quote: str,
    sources: Sequence[Entry],
    verdict: Verdict,
    why: ReviewReason | None,
) -> EntryDraft:
    body = Candidate(path, old, text, quote[:2000], verdict, why)
    return EntryDraft(body, "agent", tuple(source.seq for source in sources), grounds.audience)
