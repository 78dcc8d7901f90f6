"""This module decides what a model is told of the symbols.

The head of the main bench has a line for each symbol in use. At a turn, a `gloss` entry adds the lines that have
changed or come up since.
"""

from collections.abc import Iterable, Mapping
from datetime import UTC

from msgspec.structs import astuple

from samestream.core.entries import EntryDraft, Gloss, Instructions
from samestream.core.fold import Bench
from samestream.core.recall.terms import is_question, split_sentences
from samestream.core.symbols import forms
from samestream.core.symbols.lifecycle import IN_USE, SymbolState, is_stale
from samestream.core.text import clip_text
from samestream.core.timestamps import DAY_MS, to_datetime

WITHDRAWN_LISTED_MS = 30 * DAY_MS  # For this long the head says that a symbol is out of use.
MENTION_INTERVAL_MS = 7 * DAY_MS  # The mere appearance of a form is put on the ledger at most this often.

MAX_HEAD_CHARS = 800  # The head's lines together have at most this many characters.
WINDOW_TOKENS_PER_HEAD_CHAR = 16  # In a small window they have fewer.
MAX_LINE_SIDE_CHARS = 120  # A line has this much of each side of a meaning.
MAX_MENTIONS_PER_TURN = 6

# Lines are stored by the symbol's key. The line about a symbol's origin has this before the key, as no key can.
ORIGIN_KEY_PREFIX = "\n"


def meaning_line(symbol: SymbolState, now: int) -> str:
    """Return the line that tells a model what the symbol means, and whether to use it."""
    if symbol.status in ("contested", "retired"):
        return f"{symbol.form}: {symbol.status} by the owner; do not use it"

    sides = [clip_text(side, MAX_LINE_SIDE_CHARS) for side in astuple(symbol.meaning) if side]
    # The lines stand between tags in the prompt, and a meaning must not be able to close those.
    meaning = "; ".join(sides).replace("</", "< /")

    if symbol.status not in IN_USE:
        return f"{symbol.form}: not taken up by the owner yet; do not use it ({meaning or 'no meaning'}?)"
    if is_stale(symbol, now):
        month = f"{to_datetime(symbol.last_used_at, UTC):%Y-%m}"
        return f"{symbol.form}: {meaning} (unused since {month}; ask whether it still means that)"
    if symbol.status == "emerging":
        return f"{symbol.form}: {meaning} (new)"
    return f"{symbol.form}: {meaning}"


def origin_line(symbol: SymbolState) -> str:
    """Return the line that tells a model where the symbol came from, or that this is not on record."""
    event = symbol.origin
    if not event:
        return f"Where {symbol.form} came from is not on record. Say that anything you offer is only a guess."
    day = symbol.dates[event.seq]
    who = "the owner" if event.actor == "owner" else "you"
    action = f'said "{event.quote}"' if event.quote else "set it by a command"
    return f"The first record of {symbol.form}: on {day} {who} {action} (#{event.cites[0]})."


def head_lines(known: Mapping[str, SymbolState], now: int, window: int) -> dict[str, str]:
    """Return the lines for the head by key: those of the symbols that were used last, as many as fit."""
    keys = [key for key, symbol in known.items() if _belongs_in_head(symbol, now)]
    keys.sort(key=lambda key: -known[key].last_used_at)

    chars_left = min(MAX_HEAD_CHARS, window // WINDOW_TOKENS_PER_HEAD_CHAR)
    lines = {}
    for key in keys:
        text = meaning_line(known[key], now)
        if len(text) > chars_left:
            break
        lines[key] = text
        chars_left -= len(text)
    return lines


def lines_on_bench(bench: Bench) -> dict[str, str]:
    """Return the newest line that the bench holds for each key, from its head and the glosses after it."""
    head = bench.instructions.body if bench.instructions else None
    lines = dict(head.symbols) if isinstance(head, Instructions) else {}
    for row in bench.rows:
        if type(row.entry.body) is Gloss:
            lines.update(row.entry.body.lines)
    return lines


def keys_in_text(known: Mapping[str, SymbolState], text: str) -> list[str]:
    """Return the keys of the symbols whose forms stand in the text, except those that are wholly forgotten."""
    text_as_key = forms.key_of(text)
    return [key for key, symbol in known.items() if symbol.signs and forms.contains_form(text_as_key, key)]


def next_gloss(
    bench: Bench, known: Mapping[str, SymbolState], head: Mapping[str, str], said: str, now: int, tools: bool
) -> EntryDraft | None:
    """Return the gloss that brings the bench up to date as the owner says `said`, or None if nothing is new.

    `head` has the lines that a new head would have, and `tools` says that the model can report on symbols. The gloss
    goes by what is on the bench, so a line that has been dropped or erased is simply told again.
    """
    on_bench = lines_on_bench(bench)
    mentioned = _mentioned_keys(known, said, can_report=tools)

    wanted = {}
    for key in (*on_bench, *mentioned):
        if key in known and known[key].signs:
            wanted[key] = meaning_line(known[key], now)
    wanted.update(head)

    # Any question that holds a form may be about where it came from.
    is_main_bench = not bench.view.bench
    if is_main_bench and any(map(is_question, split_sentences(said))):
        for key in mentioned:
            wanted[ORIGIN_KEY_PREFIX + key] = origin_line(known[key])

    new_lines = {key: text for key, text in wanted.items() if on_bench.get(key) != text}
    if not new_lines:
        return None
    return EntryDraft(Gloss(new_lines), cites=source_signs(known, new_lines))


def source_signs(known: Mapping[str, SymbolState], keys: Iterable[str]) -> tuple[int, ...]:
    """Return the seqs of the signs whose words are in the lines with these keys.

    An entry that holds the lines cites them, so that erasing a sign reaches its copies.
    """
    seqs = set()
    for key in keys:
        symbol = known[key.removeprefix(ORIGIN_KEY_PREFIX)]
        seqs.add(symbol.signs[0])
        if symbol.meaning_seq:
            seqs.add(symbol.meaning_seq)
        origin_event = symbol.origin
        if origin_event:
            seqs.add(origin_event.seq)
    return tuple(sorted(seqs))


def _belongs_in_head(symbol: SymbolState, now: int) -> bool:
    if not symbol.admitted_by:
        return False
    return symbol.status in IN_USE or now - symbol.last_used_at < WITHDRAWN_LISTED_MS


def _mentioned_keys(known: Mapping[str, SymbolState], text: str, can_report: bool) -> list[str]:
    """Return the keys of the first few symbols in the text, with those that are in use first."""
    keys = keys_in_text(known, text)
    if not can_report:
        # A symbol that has not been taken up yet matters only to a model that can report evidence for it.
        keys = [key for key in keys if known[key].status not in ("proposed", "negotiated")]
    in_use = [key for key in keys if known[key].status in IN_USE]
    not_in_use = [key for key in keys if known[key].status not in IN_USE]
    return (in_use + not_in_use)[:MAX_MENTIONS_PER_TURN]
