"""Recall as a model gets it: by its own call, or from the resident if it has no tools."""

from collections.abc import Collection, Sequence
from datetime import datetime, tzinfo

from samestream.agent import prompts
from samestream.agent.visit_context import VisitContext
from samestream.core.api.recall import Hit, RecallRequest
from samestream.core.bench.tokens import TokenRates
from samestream.core.entries import Audience, EntryDraft, Message, Recall
from samestream.core.fold import Bench
from samestream.core.memory import evidence, notes
from samestream.core.recall import ranks
from samestream.core.recall.terms import is_question, sentences, terms
from samestream.core.trust import audiences, carry_over, contracts
from samestream.core.trust.audiences import Reach
from samestream.i18n import local_time
from samestream.memory import recall

UNASKED_HITS = 3
UNASKED_LENGTH = 300
RELEVANT = 0.5  # of the best hit's score
TELLING = 0.8  # of the best hit's score, which one that is narrower than the visit needs: it makes the turn private
WEAK, STRONG = 0.25, 0.6  # the score that a hit needs where the owner speaks of themselves, and elsewhere


def asked(context: VisitContext, search: RecallRequest, messages: Collection[int], room: int) -> tuple[str, list[int]]:
    """At most about `room` characters, best first, and the entries that they come from."""
    bench, zone = context.live_visit.bench, context.config.zone
    longest = max(min(room // (3 * (1 + 2 * search.around)), 600), 40)
    skip = {*messages, *(message.seq for message in bench.queued)}
    blocks: list[str] = []
    shown: list[int] = []
    for hit in _search(context, search, context.reach(), skip, longest):
        block = "\n".join(_line(each, zone) for each in (*hit.before, hit, *hit.after))
        if (room := room - len(block)) < 0 and blocks:
            break
        blocks.append(block)
        shown += [_entry_of(context, each) for each in (*hit.before, hit, *hit.after)]
    return context.secrets.scrub("\n\n".join(blocks)) or "Nothing was found. Other words may find it.", shown


def unasked(context: VisitContext, messages: Sequence[int]) -> list[EntryDraft]:
    """Only the few sentences that bear on these messages, since such a model takes all it is shown for true."""
    bench = context.live_visit.bench
    if bench.rows and bench.rows[-1].entry.kind == "recall":  # a turn that is taken up again after a crash
        return []
    bodies = [row.entry.body for row in bench.rows if row.entry.seq in messages]
    query = " ".join(body.text for body in bodies if isinstance(body, Message))[: recall.LONGEST_QUERY]
    if not evidence.substance(query):
        return []
    skip = {
        *(row.entry.seq for row in bench.rows if row.entry.kind in ("message", "reply")),
        *(m.seq for m in bench.queued),
    }
    hits = _search(
        context, RecallRequest(query, 12), context.reach(context.model.target.local), skip, recall.LONGEST_HIT
    )
    least = WEAK if evidence.says(evidence.FIRST_PERSON, query) else STRONG
    lines: dict[frozenset[str], tuple[Hit, str]] = {}
    for hit in hits:
        if hit.speaker != "agent" and hit.score >= least and (said := _gist(hit, query)):
            correction = evidence.says(evidence.CHANGE, said)  # it seldom repeats all the words of what it corrects
            if correction or hit.score >= hits[0].score * RELEVANT:
                lines.setdefault(frozenset(evidence.substance(notes.undated(said))), (hit, said))
    chosen = sorted(list(lines.values())[:UNASKED_HITS], key=lambda found: (found[0].at, found[0].seq or 0))
    text = prompts.filled("recalled", hits="\n".join(_told(*found, context.config.zone) for found in chosen))
    if (
        not chosen
        or _shows(bench, text)
        or TokenRates().of_text(text) > min(context.model.target.window // 8, allowance(context))
    ):
        return []
    cites = {_entry_of(context, hit) for hit, _ in chosen}
    return [
        EntryDraft(Recall(context.secrets.scrub(text)), "resident", tuple(sorted(cites)), audience_of(context, cites))
    ]


def allowance(context: VisitContext) -> int:
    """The tokens that one step may bring back, and so the characters too, even in Chinese."""
    if not contracts.is_bounded(contract := context.contract):
        return 2**31
    rates = carry_over.cautious(context.rates)
    return round(
        (contract.max_tokens - carry_over.index_tokens(context.live_visit.bench, rates))
        * carry_over.REFILL
        / rates.wide
    )


def audience_of(context: VisitContext, copied: Collection[int]) -> Audience:
    return audiences.narrowest(
        context.live_visit.view.audience, [entry.audience for entry in context.ledger.some(copied)]
    )


def _search(
    context: VisitContext, search: RecallRequest, reach: Reach, skip: Collection[int], longest: int
) -> list[Hit]:
    zone = context.config.zone
    hits = recall.search(context.ledger, search, reach, zone, skip, longest)
    best = [_entry_of(context, hit) for hit in hits if hit.score >= hits[0].score * TELLING]
    heard = audience_of(context, best)
    shown = [_entry_of(context, each) for hit in hits for each in (*hit.before, hit, *hit.after)]
    if heard == audience_of(context, shown):
        return hits
    return recall.search(context.ledger, search, reach._replace(audience=heard), zone, skip, longest)


def _entry_of(context: VisitContext, hit: Hit) -> int:
    version = context.ledger.version(hit.path) if hit.path else None
    return version.seq if version else hit.seq or 0


def _gist(hit: Hit, query: str) -> str:
    """The statements of a hit that share the most with the query, and any that may correct them."""
    sought, parts = set(evidence.substance(query)), notes.statements(hit.text) if hit.path else sentences(hit.text)
    named = bool(hit.path and sought.intersection(terms(hit.path.removeprefix("silt/"))))
    shared = {part: len(sought.intersection(terms(part))) + named for part in parts if not is_question(part)}
    most = max(shared.values(), default=0)
    kept = [part for part, count in shared.items() if count and (count == most or evidence.says(evidence.CHANGE, part))]
    gist = " ".join(part.removeprefix("- ") for part in kept)
    return ranks.excerpt(gist, list(sought), UNASKED_LENGTH)


def _shows(bench: Bench, text: str) -> bool:
    return any(isinstance(row.entry.body, Recall) and row.entry.body.text == text for row in bench.rows[-8:])


def _told(hit: Hit, said: str, zone: tzinfo | None) -> str:
    if hit.path:
        return f"- You noted about the user: {said}"
    who = "The user" if hit.speaker == "owner" else "A file" if hit.speaker == "tool" else hit.speaker
    return f'- {who} said: "{said}" ({datetime.fromisoformat(hit.at).astimezone(zone):%Y-%m-%d})'


def _line(hit: Hit, zone: tzinfo | None) -> str:
    when = local_time(hit.at, zone)
    who = f"{hit.speaker} (imported)" if hit.source_id else "you" if hit.speaker == "agent" else hit.speaker
    text = hit.text.replace("\n", "\n  ")  # so that no text can pass for the head of another hit
    return f"{hit.path} ({when}): {text}" if hit.path else f"#{hit.seq} {when} {who}: {text}"
