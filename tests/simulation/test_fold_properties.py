"""The fold, over seeded random lives."""

import json
from functools import reduce
from itertools import combinations

from hypothesis import example, given, settings
from hypothesis import strategies as st

from samestream.agent.bench import head
from samestream.agent.ledger_writer import LedgerWriter
from samestream.core import entries as e
from samestream.core.bench import drops
from samestream.core.bench.tokens import TokenRates
from samestream.core.bench.transcript import TranscriptCache, transcribe
from samestream.core.bench.trims import trim_long_results
from samestream.core.entries import EntryDraft
from samestream.core.fold import extend, fold
from samestream.core.memory import persona_files, versions
from samestream.core.turn.cut_off_calls import answer_open_calls, find_open_calls
from samestream.ledger import audit
from samestream.ledger import benches as ledger_benches
from samestream.ledger.sqlite import SQLite
from samestream.ledger.store import Ledger
from samestream.models.model import render_request
from support.standin import StandIn
from support.standin.server import FORMATS

VIEW = e.View(0, "owner")
PATHS = {
    "openai": "/v1/chat/completions",
    "responses": "/v1/responses",
    "anthropic": "/v1/messages",
    "ollama": "/api/chat",
}
MOVES = ["accept", "take", "call", "result", "reply", "interrupt", "fail", "edit", "head", "drop", "crash"]
MOVES += ["trim", "let_go", "sleep", "recall"]
lives = st.lists(st.tuples(st.sampled_from(MOVES), st.integers(0, 2**20)), min_size=8, max_size=40)


def play(stream, move, n):
    """Any move at any time, so every cut between a call and its result comes up."""
    bench = stream.bench
    waiting = stream._ledger.unanswered_messages()
    taken = tuple(seq for seq, takes in waiting.items() if takes)
    match move:
        case "accept":
            stream.append(EntryDraft(e.Message(f"message {n}", f"12:{n % 2}", "line", str(n))))
        case "take" if waiting:
            stream.append(EntryDraft(e.Turn(), cites=tuple(waiting)[: n % 3 + 1]))
        case "call":
            calls = [EntryDraft(e.ToolCall("id" * (n % 2), "read", "{}"), cites=(-k,)) for k in range(1, n % 3 + 2)]
            stream.append(EntryDraft(e.Remark("so" * (n % 2), "openai/other")), *calls)
        case "result" if find_open_calls(bench):
            stream.append(EntryDraft(e.ToolResult("text", "done"), cites=(find_open_calls(bench)[0].seq,)))
        case "reply" | "interrupt" if taken:
            stream.append(EntryDraft(e.Reply(f"reply {n}", "end" if move == "reply" else "interrupted"), cites=taken))
        case "fail" if taken:
            stream.append(EntryDraft(e.Failure(["unreachable", "interrupted"][n % 2]), cites=taken))
        case "edit":
            name = list(persona_files.PERSONA_FILES)[n % 3]
            stream.commit(
                versions.draft_version(
                    name, persona_files.newest_versions(bench).get(name), f"line {n}" if n % 5 else None, "owner"
                )
            )
        case "head":
            new_head(stream)
        case "drop":
            rows = [row for k, row in enumerate(bench.rows) if n >> k % 20 & 1 and row.entry.kind == "drop"]
            rows += [row for k, row in enumerate(bench.rows) if n >> k % 20 & 1 and row.entry.kind in DROPPABLE]
            if rows:
                stream.append(
                    EntryDraft(e.Drop(min(row.place for row in rows), "window"), cites=tuple(r.entry.seq for r in rows))
                )
        case "trim":
            stream.append(*trim_long_results(bench, (), TokenRates(narrow=10)))
        case "let_go" if rows := [row for row in drops.droppable_rows(bench, ()) if row.entry.kind != "turn"]:
            stream.append(drops.drop_chosen(rows, [rows[n % len(rows)].entry.seq]))
        case "sleep" if turns := drops.finished_turns(bench, ()):
            rows = [row for turn in turns[: n % 3 + 1] for row in turn]
            stream.append(
                EntryDraft(e.Sleep(rows[0].place, "We talked.", "owner"), cites=(1, *(r.entry.seq for r in rows)))
            )
        case "recall":
            stream.append(EntryDraft(e.Recall("From your memory")))
        case "crash":
            stream.append(*answer_open_calls(bench, ordering_tools=()))


DROPPABLE = ("remark", "tool_call", "tool_result", "reply", "failure", "message")


def new_head(stream):
    stream.append(
        EntryDraft(
            head.instructions(), cites=tuple(v.seq for v in persona_files.newest_versions(stream.bench).values())
        )
    )


def born(ledger):
    ledger.append([EntryDraft(e.Persona("00" * 32))])
    stream = LedgerWriter(ledger).main
    new_head(stream)
    return stream


@given(lives)
@settings(max_examples=40)
def test_the_kept_bench_equals_the_fold_from_nothing_and_from_the_index(moves):
    with Ledger(SQLite(None, writable=True)) as ledger:
        stream = born(ledger)
        benches = {}
        for move in moves:
            play(stream, *move)
            benches[ledger.head.seq] = stream.bench
        everything = ledger.after(0)
        for seq, bench in benches.items():
            assert bench == fold(everything[:seq], VIEW)
            assert bench == ledger_benches.bench_at(ledger, VIEW, seq)
        audit.verify(ledger)


@given(lives)
@example([("call", 2), ("result", 0), ("edit", 1), ("drop", 2), ("crash", 0)])
@settings(max_examples=40)
def test_every_cut_gives_a_request_that_a_strict_provider_accepts(moves):
    provider = StandIn()
    with Ledger(SQLite(None, writable=True)) as ledger:
        stream = born(ledger)
        for move in moves:
            play(stream, *move)
            asked = [EntryDraft(e.Message("next", "", "", "")), EntryDraft(e.Turn(), cites=(-1,))]
            bench = reduce(extend, [entry for entry, _ in ledger._link(asked, VIEW, None)], stream.bench)
            for api, path in PATHS.items():
                for tools in (True, False):
                    target = e.Target(api, "m", 100_000, tools, True)
                    body = json.loads(render_request(transcribe(bench, target), target))
                    provider._choose(FORMATS[path], body, {"anthropic-version": "2023-06-01"})
            assert not provider.refused


@given(lives)
@example([("call", 2), ("edit", 1), ("result", 0), ("result", 0)])
@example([("accept", 0), ("take", 0), ("reply", 0)] * 2)
@settings(max_examples=40)
def test_a_transcript_that_goes_on_from_any_earlier_one_equals_one_made_anew(moves):
    targets = [e.Target("openai", "m", 100_000, tools, True) for tools in (True, False)]
    with Ledger(SQLite(None, writable=True)) as ledger:
        stream = born(ledger)
        made = []
        for move in moves:
            play(stream, *move)
            made += [TranscriptCache(stream.bench, target, transcribe(stream.bench, target)) for target in targets]
    for earlier, later in combinations(made, 2):
        assert transcribe(later.bench, later.target, earlier) == later.transcript
