"""The question that a sleep or a settle puts to the model."""

from collections.abc import Sequence

from samestream.agent import prompts
from samestream.agent.symbols import visit_symbols as symbols_signs
from samestream.agent.visit_context import VisitContext
from samestream.core.entries import Audience, Entry, Imported, Message, Purpose, Target
from samestream.core.fold import Row
from samestream.core.memory import evidence, versions
from samestream.core.recall import ranks
from samestream.core.sleep import answers
from samestream.core.symbols import reports
from samestream.core.trust import carry_over, contracts
from samestream.memory import recall

PROMPT_TOKENS, SYMBOL_TOKENS = 300, 180
LOOKED_UP = 60  # the newest messages, for each of which the notes that it touches are shown
LONGEST_NOTE = 1200  # characters of one


def room_for(target: Target) -> int:
    """The tokens that a question may take."""
    if answers.is_simple(target):
        return PROMPT_TOKENS // 3
    return PROMPT_TOKENS + SYMBOL_TOKENS * _asks_symbols(target) + _room_for_notes(target)


def question(
    context: VisitContext, purpose: Purpose, new: Sequence[Row], shown: int, words: int, audience: Audience
) -> tuple[str, str, tuple[int, ...]]:
    """Its text, the schema of its answer, and the notes that it shows. Of the rows shown, `new` are not yet settled."""
    target = context.model.target
    noting = context.contract.permissions.emit_snapshots
    names = purpose != "distill" and symbols_signs.may_change(context, audience) and _asks_symbols(target)
    naming = reports.offered(new) if names else None
    if answers.is_simple(target):
        offered = answers.choices(purpose, new) if noting else []
        asked = [
            f"\n{prompts.filled(name)}"
            for name, some in (("simple_notes", offered), ("simple_symbols", naming))
            if some
        ]
        return (
            prompts.filled(f"simple_{purpose}", notes="".join(asked)),
            answers.schema(purpose, target, offered, naming),
            (),
        )
    said = [row.entry.body.text for row in new if isinstance(row.entry.body, Message | Imported)]
    known = _touched(context, said, audience) if noting and contracts.sees_past(context.contract) else {}
    since = f' from "{" ".join(said[0].split())[:60]}" on,' if said and len(new) < shown else ""
    notes = prompts.filled("notes", since=since, known="".join(["\nAlready noted:" * bool(known), *known.values()]))
    notes = notes if noting else '"notes": [].'
    notes = notes if naming is None else f"{prompts.filled('symbols')}\n{notes}"
    return (
        prompts.filled(purpose, words=words, notes=notes),
        answers.schema(purpose, target, (), naming),
        tuple(sorted(known)),
    )


def _touched(context: VisitContext, said: Sequence[str], audience: Audience) -> dict[int, str]:
    """Each message's best note comes before any message's second best."""
    ledger, rates = context.ledger, carry_over.cautious(context.rates)
    found: list[tuple[int, Entry, str]] = []
    for text in dict.fromkeys(reversed(said[-LOOKED_UP:])):
        if evidence.substance(text[: recall.LONGEST_QUERY]):
            found += [(rank, note, text) for rank, note in enumerate(recall.notes_like(ledger, text, audience, 2))]
    room, shown = _room_for_notes(context.model.target), {}
    if contracts.is_bounded(context.contract):
        room = min(room, carry_over.left(context.live_visit.bench, rates, context.contract.max_tokens))
    for _, note, text in sorted(found, key=lambda each: each[0]):
        if note.seq not in shown:
            path, query = versions.path_of(note), ranks.wanted(text[: recall.LONGEST_QUERY])
            passage = ranks.excerpt(versions.text_of(note) or "", query, max(min(LONGEST_NOTE, room), 1))
            block = f"\n<{path}>\n{passage}\n</{path}>"
            if (size := rates.of_text(block)) <= room:
                shown[note.seq], room = block, room - size
    return shown


def _room_for_notes(target: Target) -> int:
    return min(target.window // 16, 3000)


def _asks_symbols(target: Target) -> bool:
    return target.window >= 4000
