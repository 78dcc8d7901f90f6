"""The owner's imported words that have not yet been distilled, in batches that fit one request."""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import aclosing

from msgspec.structs import replace

from samestream.agent.live_visit import LiveVisit
from samestream.agent.models.model_selector import ModelSelector
from samestream.agent.sleep import questions
from samestream.core.api.imports import DistillEstimate, DistillResult
from samestream.core.bench.transcript import transcribe
from samestream.core.entries import Distill, EntryDraft, Tokens
from samestream.core.fold import Row
from samestream.core.memory.voices import owners_text
from samestream.core.sleep.side_turn_limits import takes_side_turn
from samestream.core.trust import contracts
from samestream.errors import NarrowTrustError, SamestreamError
from samestream.ledger.schema import entries
from samestream.ledger.store import PAGE_ENTRIES, Ledger

# One request holds at most this much of the owner's words, since an answer has room for only so many notes.
MAX_BATCH_TOKENS = 6000
GUESSED_ANSWER_TOKENS = 500
GUESSED_STEPS = 3  # A model with tools usually reads, writes, and then says that it is done.
SEPARATOR_TOKENS = 2  # A blank line parts the quoted messages.


class DistillBatches:
    """This reads imported messages from where the last distill stopped.

    `estimate_cost` and `skip_batch` change the selector's model, so they need one that no turn is using.
    """

    def __init__(self, live_visit: LiveVisit, ledger: Ledger, selector: ModelSelector) -> None:
        self._live_visit = live_visit
        self._ledger = ledger
        self._selector = selector

    def require_trust(self) -> None:
        """Raise unless this visit is on the main bench and its contract keeps that bench."""
        if not contracts.keeps_bench(self._live_visit.contract) or self._live_visit.view.bench:
            raise NarrowTrustError("import.narrow")

    async def next_batch(self) -> list[Row]:
        """Return the next messages, as many as fit one request to the selected model."""
        async with aclosing(self._batches(questions.room_for_rows(self._selector))) as batches:
            return await anext(batches, [])

    async def estimate_cost(self) -> DistillEstimate:
        """Estimate the requests, tokens and money that distilling all the rest would take."""
        self._select_model()
        room = questions.room_for_rows(self._selector)
        target = self._selector.target
        head = replace(transcribe(self._live_visit.bench, replace(target, tools=takes_side_turn(target))), steps=[])
        requests_per_batch = GUESSED_STEPS if takes_side_turn(target) else 1
        question_room = questions.room_for_question(target)
        tokens_per_request = self._selector.estimate_tokens(head) + min(questions.PROMPT_TOKENS, question_room)
        message_count = 0
        request_count = 0
        input_tokens = 0
        async for rows in self._batches(room):
            size = sum(self._tokens_of(row) for row in rows)
            related_note_tokens = min(size, question_room)
            message_count += len(rows)
            request_count += requests_per_batch
            input_tokens += requests_per_batch * (tokens_per_request + size + related_note_tokens)
        used = Tokens(input_tokens, output=request_count * min(GUESSED_ANSWER_TOKENS, target.reserve))
        cost = self._selector.model.cost(used)
        return DistillEstimate(target.model, message_count, request_count, used.input, used.output, cost)

    async def skip_batch(self) -> DistillResult:
        """Pass over the next batch without making notes of it.

        Only the owner can tell a refusal of these words from a refusal of every request, so only they may skip.
        """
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
        """Yield the owner's own imported messages, oldest first, in batches of at most `room` tokens."""
        max_tokens = min(room, MAX_BATCH_TOKENS)
        batch: list[Row] = []
        size = 0
        last_distill = self._ledger.latest_body(Distill)
        after = last_distill.upto if last_distill else 0
        while page := self._ledger.where(entries.c.kind == "imported", entries.c.seq > after, oldest=PAGE_ENTRIES):
            after = page[-1].seq
            forgotten = self._ledger.forgotten_among([entry.seq for entry in page])
            for entry in page:
                if not owners_text(entry) or entry.seq in forgotten:
                    continue
                row = Row(entry.seq, entry)
                row_size = self._tokens_of(row)
                is_full = size + row_size > max_tokens or len(batch) == questions.MAX_MESSAGES_LOOKED_UP
                if batch and is_full:
                    yield batch
                    batch = []
                    size = 0
                batch.append(row)
                size += row_size
            await asyncio.sleep(0)  # A long history must not hold up the resident.
        if batch:
            yield batch

    def _tokens_of(self, row: Row) -> int:
        return self._selector.rates.of_text(questions.quoted_text(row)) + SEPARATOR_TOKENS
