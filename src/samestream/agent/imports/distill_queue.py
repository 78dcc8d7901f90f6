"""The owner's imported words that have not yet been distilled, in batches that fit one request."""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import aclosing

from msgspec.structs import replace

from samestream.agent.live_visit import LiveVisit
from samestream.agent.models.model_selector import ModelSelector
from samestream.agent.sleep import questions
from samestream.agent.sleep.questions import quoted_text
from samestream.core.api.imports import DistillEstimate, DistillResult
from samestream.core.bench.transcript import transcribe
from samestream.core.entries import Distill, EntryDraft, Tokens
from samestream.core.fold import Row
from samestream.core.memory import evidence
from samestream.core.trust import contracts
from samestream.errors import NarrowTrustError, SamestreamError
from samestream.ledger.schema import entries
from samestream.ledger.store import PAGE, Ledger

MOST_TOKENS = 6000  # of the owner's words in one request, since an answer has room for only so many notes
ANSWER_TOKENS = 500  # a guess


class DistillQueue:
    """`estimate_cost` and `skip_batch` change the selector's model, so they need one that no turn is using."""

    def __init__(self, live_visit: LiveVisit, ledger: Ledger, selector: ModelSelector) -> None:
        self._live_visit = live_visit
        self._ledger = ledger
        self._selector = selector

    def require_trust(self) -> None:
        if not contracts.keeps_bench(self._live_visit.contract) or self._live_visit.view.bench:
            raise NarrowTrustError("import.narrow")

    async def next_batch(self) -> list[Row]:
        """Return as many as fit a request to the selected model."""
        async with aclosing(self._batches(questions.room_for_rows(self._selector))) as batches:
            return await anext(batches, [])

    async def estimate_cost(self) -> DistillEstimate:
        self._select_model()
        room = questions.room_for_rows(self._selector)
        target = self._selector.target
        head = replace(transcribe(self._live_visit.bench, replace(target, tools=False)), steps=[])
        question_room = questions.room_for_question(target)
        fixed = self._selector.estimate_tokens(head) + min(questions.PROMPT_TOKENS, question_room)
        message_count = 0
        request_count = 0
        input_tokens = 0
        async for rows in self._batches(room):
            size = sum(self._tokens_of(row) for row in rows)
            touched_notes = min(size, question_room)
            message_count += len(rows)
            request_count += 1
            input_tokens += fixed + size + touched_notes
        used = Tokens(input_tokens, output=request_count * min(ANSWER_TOKENS, target.reserve))
        cost = self._selector.model.cost(used)
        return DistillEstimate(target.model, message_count, request_count, used.input, used.output, cost)

    async def skip_batch(self) -> DistillResult:
        """Only the owner can tell a refusal of these words from a refusal of every request, so only they may skip."""
        self._select_model()
        rows = await self.next_batch()
        if rows:
            self._live_visit.append(EntryDraft(Distill(rows[-1].place), "owner"))
        return DistillResult(len(rows))

    def _select_model(self) -> None:
        self.require_trust()
        candidates = self._selector.candidates("distill", self._live_visit.view.audience)
        if not candidates:
            raise SamestreamError("cause.no_local")
        self._selector.use(candidates[0])

    async def _batches(self, room: int) -> AsyncGenerator[list[Row]]:
        batch: list[Row] = []
        size = 0
        done = self._ledger.latest_body(Distill)
        after = done.upto if done else 0
        while page := self._ledger.where(entries.c.kind == "imported", entries.c.seq > after, oldest=PAGE):
            after = page[-1].seq
            forgotten = self._ledger.forgotten([entry.seq for entry in page])
            for row in [Row(e.seq, e) for e in page if evidence.first_hand(e) and e.seq not in forgotten]:
                row_size = self._tokens_of(row)
                if batch and (size + row_size > min(room, MOST_TOKENS) or len(batch) == questions.LOOKED_UP):
                    yield batch
                    batch = []
                    size = 0
                batch.append(row)
                size += row_size
            await asyncio.sleep(0)  # A long history must not hold up the resident.
        if batch:
            yield batch

    def _tokens_of(self, row: Row) -> int:
        return self._selector.rates.of_text(quoted_text(row)) + 2
