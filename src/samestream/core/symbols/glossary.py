"""What a model is told of the symbols: a line for each in the head, and at a turn what has changed or come up."""

import re
from collections.abc import Iterable, Mapping
from datetime import UTC
from itertools import accumulate

from msgspec.structs import astuple

from samestream.core.entries import EntryDraft, Gloss, Instructions
from samestream.core.fold import Bench
from samestream.core.memory import evidence
from samestream.core.symbols import forms
from samestream.core.symbols.lifecycle import IN_USE, SymbolState
from samestream.core.text import clipped
from samestream.core.times import DAY, dated

STALE = 180 * DAY  # unused for this long, a meaning is checked before it is relied on
WITHDRAWN = 30 * DAY  # for this long the head says that a symbol is out of use
NOTED = 7 * DAY  # a form's appearance is put on the ledger at most this often
LONGEST, LONGEST_SIDE = 800, 120  # characters of the head's lines together, and of one side of a meaning
SURFACING = 6  # in one turn
ORIGIN = "\n"  # before a key, for the line that says where it came from
ASKS_ORIGIN = re.compile(
    r"\b(from|origin|why|start|began|first|came up|remind me)\b|怎么来|哪来|为什么|为啥|由来|来历|起源|开始|谁"
)


def line(life: SymbolState, now: int) -> str:
    if life.status in ("contested", "retired"):
        return f"{life.form}: {life.status} by the owner; do not use it"
    sides = [clipped(side, LONGEST_SIDE) for side in astuple(life.meaning) if side]
    meaning = "; ".join(sides).replace("</", "< /")
    if life.status not in IN_USE:
        return f"{life.form}: not taken up by the owner yet; do not use it ({meaning or 'no meaning'}?)"
    if now - life.used > STALE:
        month = f"{dated(life.used, UTC):%Y-%m}"
        return f"{life.form}: {meaning} (unused since {month}; ask whether it still means that)"
    return f"{life.form}: {meaning}" + " (new)" * (life.status == "emerging")


def origin(life: SymbolState) -> str:
    if not (first := life.origin):
        return f"Where {life.form} came from is not on record. Say that anything you offer is only a guess."
    did = f'said "{first.quote}"' if first.quote else "set it by a command"
    who = "the owner" if first.actor == "owner" else "you"
    return f"The first record of {life.form}: on {life.dates[first.seq]} {who} {did} (#{first.cites[0]})."


def listed(known: Mapping[str, SymbolState], now: int, window: int) -> dict[str, str]:
    """Those used last, as many as fit."""
    wanted = [
        (key, life)
        for key, life in known.items()
        if life.admitted and (life.status in IN_USE or now - life.used < WITHDRAWN)
    ]
    lines = [(key, line(life, now)) for key, life in sorted(wanted, key=lambda each: -each[1].used)]
    totals = accumulate(len(text) for _, text in lines)
    return dict(each for each, total in zip(lines, totals, strict=True) if total <= min(LONGEST, window // 16))


def told(bench: Bench) -> dict[str, str]:
    head = bench.instructions.body if bench.instructions else None
    lines = dict(head.symbols) if isinstance(head, Instructions) else {}
    for row in bench.rows:
        if type(row.entry.body) is Gloss:
            lines |= row.entry.body.lines
    return lines


def appearing(known: Mapping[str, SymbolState], text: str) -> list[str]:
    within = forms.key(text)
    return [key for key, life in known.items() if life.signs and forms.holds(within, key)]


def delta(
    bench: Bench, known: Mapping[str, SymbolState], head: Mapping[str, str], said: str, now: int, tools: bool
) -> EntryDraft | None:
    """It goes by what is on the bench, so a line that has been dropped or erased is simply told again.

    One that is not yet in use is of use only to a model that can report it.
    """
    has, asks = told(bench), evidence.says(ASKS_ORIGIN, said[:2000])
    surfacing = [key for key in appearing(known, said) if tools or known[key].status not in ("proposed", "negotiated")]
    surfacing = sorted(surfacing, key=lambda key: known[key].status not in IN_USE)[:SURFACING]
    kept = [key for key in (*has, *surfacing) if key in known and known[key].signs]
    wanted = {key: line(known[key], now) for key in kept} | dict(head)
    wanted |= {ORIGIN + key: origin(known[key]) for key in surfacing if asks and not bench.view.bench}
    lines = {key: text for key, text in wanted.items() if has.get(key) != text}
    return EntryDraft(Gloss(lines), cites=sources(known, lines)) if lines else None


def sources(known: Mapping[str, SymbolState], keys: Iterable[str]) -> tuple[int, ...]:
    """The signs whose words are in those lines."""
    lives = [known[key.removeprefix(ORIGIN)] for key in keys]
    seqs = {seq for life in lives for seq in (life.signs[0], life.meant, life.origin and life.origin.seq) if seq}
    return tuple(sorted(seqs))
