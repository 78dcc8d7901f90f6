"""Making notes of what the owner said elsewhere: a request at a time, in order, through the usual review."""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import aclosing

from msgspec.structs import replace

from samestream.agent.bench import head
from samestream.agent.memory import memory_files
from samestream.agent.models.requester import Emit, ModelRequester
from samestream.agent.sleep import questions
from samestream.agent.sleep.sleep_requester import SleepRequester, SleepSubject, quoted
from samestream.agent.visit_context import VisitContext
from samestream.core.api.imports import DistillEstimate, DistillResult
from samestream.core.bench.transcript import transcribe
from samestream.core.entries import Candidate, Distill, EntryDraft, Tokens
from samestream.core.fold import Row
from samestream.core.memory import evidence
from samestream.core.sleep import answers
from samestream.core.trust import contracts
from samestream.errors import NarrowTrustError, SamestreamError, error_for
from samestream.i18n import tell_cause
from samestream.ledger.schema import entries
from samestream.ledger.store import PAGE
from samestream.models.wire import ModelError

MOST_TOKENS = 6000  # of the owner's words in one request, since an answer has room for only so many notes
ANSWER_TOKENS = 500  # a guess
OF_CONTENT = ("refused", "garbled", "empty", "overflow", "too_long")  # causes that may lie in the messages themselves


async def cost(requester: ModelRequester) -> DistillEstimate:
    context, room = requester.context, _room(requester)
    target = context.model.target
    bare = replace(transcribe(context.live_visit.bench, replace(target, tools=False)), steps=[])
    fixed = requester.token_gauge.estimate(bare, target) + min(questions.PROMPT_TOKENS, questions.room_for(target))
    messages = requests = tokens = 0
    async for rows in _batches(context, room):
        size = sum(_size(context, row) for row in rows)
        messages, requests = messages + len(rows), requests + 1
        tokens += fixed + size + min(size, questions.room_for(target))  # the last for the notes that they touch
    used = Tokens(tokens, output=requests * min(ANSWER_TOKENS, target.reserve))
    return DistillEstimate(target.model, messages, requests, used.input, used.output, context.model.cost(used))


async def step(requester: ModelRequester, emit: Emit) -> DistillResult:
    context, sleep_requester, audience = (
        requester.context,
        SleepRequester(requester),
        requester.context.live_visit.view.audience,
    )
    _require_trust(context)

    async def work() -> DistillResult:
        if not (rows := await _next(context, sleep_requester.room_for_rows())):
            return DistillResult(0)
        before, cites = context.ledger.tip.seq, tuple[int, ...]()
        if answers.is_worth_asking("distill", context.model.target, rows):
            dreamt = await sleep_requester.dream(
                SleepSubject("distill", rows, rows, before + 1, apart=True), audience, emit
            )
            head.refresh(context)
            memory_files.note_facts(context, dreamt.audience, dreamt.dream.facts, rows)
            cites = (dreamt.request,)
        context.live_visit.commit(EntryDraft(Distill(rows[-1].place), cites=cites))
        made = context.ledger.where(entries.c.seq > before, entries.c.kind.in_(("candidate", "memory_commit")))
        context.writer.notices.strike([entry.seq for entry in made])
        verdicts = [entry.body.verdict for entry in made if isinstance(entry.body, Candidate)]
        if "commit" in verdicts:  # or each request would carry the deltas of all those before it
            head.rewrite(context)
        return DistillResult(len(rows), verdicts.count("commit"), verdicts.count("wait"))

    if isinstance(done := await sleep_requester.attempt("distill", audience, work, emit), ModelError):
        code = "import.distill_refused" if done.cause in OF_CONTENT else "import.distill_failed"
        raise error_for(code, why=tell_cause(done.cause, context.secrets.scrub(done.detail)))
    return done


async def skip(requester: ModelRequester) -> DistillResult:
    """Only the owner can tell a refusal of these words from a refusal of every request, which must not use them up."""
    if rows := await _next(requester.context, _room(requester)):
        requester.context.live_visit.append(EntryDraft(Distill(rows[-1].place), "owner"))
    return DistillResult(len(rows))


def _room(requester: ModelRequester) -> int:
    """It changes the asker's model, so that must be one of its own."""
    _require_trust(context := requester.context)
    if not (choices := context.choices("distill", context.live_visit.view.audience)):
        raise SamestreamError("cause.no_local")
    context.use(choices[0])
    return SleepRequester(requester).room_for_rows()


async def _next(context: VisitContext, room: int) -> list[Row]:
    async with aclosing(_batches(context, room)) as batches:
        return await anext(batches, [])


def _require_trust(context: VisitContext) -> None:
    if not contracts.keeps_bench(context.contract) or context.live_visit.view.bench:
        raise NarrowTrustError("import.narrow")


async def _batches(context: VisitContext, room: int) -> AsyncGenerator[list[Row]]:
    """The owner's imported words that no request has had yet."""
    ledger, batch, size = context.ledger, list[Row](), 0
    after = done.upto if (done := ledger.latest_body(Distill)) else 0
    while page := ledger.where(entries.c.kind == "imported", entries.c.seq > after, oldest=PAGE):
        after, forgotten = page[-1].seq, ledger.forgotten([entry.seq for entry in page])
        for row in [Row(e.seq, e) for e in page if evidence.first_hand(e) and e.seq not in forgotten]:
            if batch and (size + _size(context, row) > min(room, MOST_TOKENS) or len(batch) == questions.LOOKED_UP):
                yield batch
                batch, size = [], 0
            batch.append(row)
            size += _size(context, row)
        await asyncio.sleep(0)  # a long history does not hold up the resident
    if batch:
        yield batch


def _size(context: VisitContext, row: Row) -> int:
    return context.rates.of_text(quoted(row)) + 2
