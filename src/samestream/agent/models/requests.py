"""A request as a pure function of the ledger: made once to be sent, and again to be shown."""

import hmac

import msgspec
from msgspec.structs import replace

from samestream.core.api.bench import BenchReport, RequestAccount
from samestream.core.bench.transcript import RENDERER, Transcript, transcribe
from samestream.core.entries import Entry, EntryDraft, ModelRequest, Target, Usage
from samestream.core.fold import Bench, sources, supposing, with_errand
from samestream.core.history import entry_text
from samestream.errors import NotFoundError
from samestream.ledger import benches
from samestream.ledger import history as ledger_history
from samestream.ledger.store import Ledger
from samestream.models.model import render


def digest(bench: Bench, body: bytes) -> str:
    """Keyed with the entries' salts, so that it gives nothing away once one of them is erased."""
    return hmac.digest(b"".join([entry.salt for entry in sources(bench)]), body, "sha256")[:16].hex()


def bench_report(transcript: Transcript, target: Target, seq: int, tokens: int, exact: bool = True) -> BenchReport:
    request = msgspec.json.decode(render(transcript, target))
    return BenchReport(seq, target.model, tokens, target.window, exact, entry_text.passages(transcript), request)


def find_request(ledger: Ledger, seq: int) -> tuple[Entry, ModelRequest, Target]:
    """The request that entry `seq` records, or that it came of."""
    entry = ledger.get(seq)
    if entry and entry.kind in ("usage", "remark", "reply", "sleep", "settle", "opinion"):
        entry = ledger.get(entry.cites[0])
    if not entry or not isinstance(made := entry.body, ModelRequest) or not (target := ledger.target_of(entry)):
        raise NotFoundError("request.not_a_request", seq=seq)
    return entry, made, target


def replay_with_account(ledger: Ledger, seq: int) -> BenchReport:
    entry, made, _ = find_request(ledger, seq)
    context, ending = replay(ledger, entry.seq), ledger_history.following(ledger, entry.seq, "usage")
    usage = ending.body if ending and entry.seq in ending.cites and isinstance(ending.body, Usage) else Usage()
    earlier = ledger_history.requests(ledger, entry.bench, entry.seq, 20)
    previous = next((e.seq for e in earlier if isinstance(e.body, ModelRequest) and not e.body.errand), None)
    before = replay(ledger, previous) if previous else None
    changes = entry_text.compared(before.passages if before else [], context.passages)
    account = RequestAccount(
        entry.seq, made.purpose, made.reason, usage.tokens, usage.cost, usage.ms, previous, *changes
    )
    return replace(context, account=replace(account, exact=context.exact and (not before or before.exact)))


def bench_of(ledger: Ledger, entry: Entry, made: ModelRequest) -> Bench:
    bench = benches.bench_at(ledger, entry.view, made.upto)
    if made.errand and (errand := ledger.get(made.errand)):
        bench = with_errand(bench, errand)
    if made.drop:
        bench = supposing(bench, EntryDraft(made.drop, cites=entry.cites), made.upto)
    return bench


def replay(ledger: Ledger, seq: int) -> BenchReport:
    entry, made, target = find_request(ledger, seq)
    bench = bench_of(ledger, entry, made)
    transcript = transcribe(bench, target)
    exact = made.renderer == RENDERER and digest(bench, render(transcript, target)) == made.digest
    return bench_report(transcript, target, made.upto, made.estimate, exact)
