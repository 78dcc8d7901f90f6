"""Rebuilding a past request from the ledger, to show exactly what the model saw."""

import hmac

import msgspec
from msgspec.structs import replace

from samestream.core.api.bench import BenchReport, RequestAccount
from samestream.core.bench.contents import entries_in_request
from samestream.core.bench.request_benches import side_view, with_draft, with_side_request
from samestream.core.bench.transcript import RENDERER, Transcript, transcribe
from samestream.core.entries import Entry, EntryDraft, ModelRequest, Target, Usage
from samestream.core.fold import Bench
from samestream.core.history.bench_passages import compare_passages, list_passages
from samestream.errors import NotFoundError
from samestream.ledger import benches, history
from samestream.ledger.store import Ledger
from samestream.models.model import render_request

ACCOUNT_LOOKBACK_REQUESTS = 20
DIGEST_BYTES = 16


def digest(bench: Bench, body: bytes) -> str:
    """Hash a request, keyed with its entries' salts, so that the hash gives nothing away once one is erased."""
    key = b"".join([entry.salt for entry in entries_in_request(bench)])
    return hmac.digest(key, body, "sha256")[:DIGEST_BYTES].hex()


def bench_report(transcript: Transcript, target: Target, seq: int, tokens: int, exact: bool = True) -> BenchReport:
    request = msgspec.json.decode(render_request(transcript, target))
    return BenchReport(seq, target.model, tokens, target.window, exact, list_passages(transcript), request)


def find_request(ledger: Ledger, seq: int) -> tuple[Entry, ModelRequest, Target]:
    """Return the request that entry `seq` records or that it resulted from: its entry, its body and its target."""
    entry = ledger.get(seq)
    if entry and entry.kind in ("usage", "remark", "reply", "sleep", "settle", "opinion"):
        entry = ledger.get(entry.cites[0])
    if entry and isinstance(entry.body, ModelRequest):
        target = ledger.target_of(entry)
        if target:
            return entry, entry.body, target
    raise NotFoundError("request.not_a_request", seq=seq)


def replay_with_account(ledger: Ledger, seq: int) -> BenchReport:
    """Rebuild a request, and add what it cost and how it differs from the one before."""
    entry, request, _ = find_request(ledger, seq)
    report = replay(ledger, entry.seq)
    usage = _usage_of(ledger, entry)
    previous_seq = _previous_turn_request(ledger, entry)
    previous = replay(ledger, previous_seq) if previous_seq else None
    kept, added, gone = compare_passages(previous.passages if previous else [], report.passages)
    account = RequestAccount(
        request=entry.seq,
        purpose=request.purpose,
        reason=request.reason,
        tokens=usage.tokens,
        cost=usage.cost,
        ms=usage.ms,
        previous=previous_seq,
        kept=kept,
        added=added,
        gone=gone,
        exact=report.exact and (not previous or previous.exact),
    )
    return replace(report, account=account)


def bench_of(ledger: Ledger, entry: Entry, request: ModelRequest) -> Bench:
    """Return the bench that a request was made from, with its side question and its drop applied."""
    bench = benches.bench_at(ledger, entry.view, request.upto)
    errand = ledger.get(request.errand) if request.errand else None
    if errand:
        rounds = benches.bench_at(ledger, side_view(errand), request.upto).rows
        bench = with_side_request(bench, errand, [row.entry for row in rounds])
    if request.drop:
        bench = with_draft(bench, EntryDraft(request.drop, cites=entry.cites), request.upto)
    return bench


def replay(ledger: Ledger, seq: int) -> BenchReport:
    """Rebuild a request. It is exact unless the renderer has changed since, or one of its entries was erased."""
    entry, request, target = find_request(ledger, seq)
    bench = bench_of(ledger, entry, request)
    transcript = transcribe(bench, target)
    is_exact = request.renderer == RENDERER and digest(bench, render_request(transcript, target)) == request.digest
    return bench_report(transcript, target, request.upto, request.estimate, is_exact)


def _usage_of(ledger: Ledger, request: Entry) -> Usage:
    """Return the request's usage, or an empty one if it never ended."""
    entry = history.usage_of(ledger, request)
    if entry and isinstance(entry.body, Usage):
        return entry.body
    return Usage()


def _previous_turn_request(ledger: Ledger, request: Entry) -> int | None:
    """Return the seq of the last request before this one on its bench, leaving out side requests."""
    for entry in history.requests(ledger, request.bench, request.seq, ACCOUNT_LOOKBACK_REQUESTS):
        if isinstance(entry.body, ModelRequest) and not entry.body.errand:
            return entry.seq
    return None
