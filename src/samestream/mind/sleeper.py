"""Sleep and settle: one side request each, whose answer code checks before anything changes."""

import time
from collections.abc import Collection, Sequence

from samestream.core import room, sleep, tokens
from samestream.core.entries import Draft, Errand, ModelRequest, Purpose, Setback, Settle, Sleep, SleepReason
from samestream.core.fold import Row
from samestream.core.sleep import Dream
from samestream.core.transcript import SUMMARY
from samestream.mind import errands, head, keeping
from samestream.mind.asking import Asker, Emit
from samestream.models.wire import ModelError

ENOUGH = 0.75  # of the target: if trimming gets the bench down to this, there is no sleep
WARM = 5 * 60  # seconds for which a provider keeps a prefix


class Sleeper:
    """It lives as long as the resident."""

    def __init__(self, asker: Asker) -> None:
        self.asker, self._stream = asker, asker.setting.stream
        self.wished = False  # the agent has asked to sleep
        self._failures = 0
        self._not_before = 0, 0  # after a failure, the next try waits for a later rewrite or a larger bench
        self._shapeless: set[str] = set()  # models whose provider refused a schema

    @property
    def may_be_due(self) -> bool:
        return self.wished or self._in_a_rut or self.asker.last_size > self.asker.setting.bench_target

    @property
    def unsettled(self) -> bool:
        return any(row.entry.kind == "message" for row in self._new(self._stream.bench.rows))

    async def between_turns(self, emit: Emit) -> None:
        wished, self.wished, target = self.wished, False, self.asker.setting.bench_target
        if wished or self._in_a_rut:
            await self.sleep("agent" if wished else "rut", (), emit)
            return
        size = self.asker.bench_tokens()
        if self.trim((), needed=size - target * ENOUGH):
            return
        turns = sleep.older(room.finished(self._stream.bench, ()), self._rates, target)
        worth = sum(map(self._rates.of_rows, turns)) >= max(target / 4, size / 8)  # or else the head is what is large
        if (
            worth
            and (self._stream.bench.rewritten, size) >= self._not_before
            and not await self.sleep("target", (), emit)
        ):
            self._not_before = self._stream.bench.rewritten, size + target // 8
            if self._failures >= sleep.FAILURES or not self._failures:  # with none, no turn fits a sleep's request
                needed = min(size - target / 2, sum(map(self._rates.of_rows, turns)))
                self._stream.append(*filter(None, [room.make_room(self._stream.bench, (), self._rates, needed)]))

    def trim(self, messages: Collection[int], needed: float = 0) -> bool:
        """Unless that frees too little to spare a sleep, whose request would then find the cache broken."""
        trims = room.trims(self._stream.bench, messages, self._rates)
        results = {trim.cites[1] for trim in trims}
        freed = self._rates.of_rows(row for row in self._stream.bench.rows if row.entry.seq in results)
        return freed >= needed and bool(self._stream.append(*trims))

    async def make_room(self, messages: Collection[int], overflowed: bool, emit: Emit) -> bool:
        """In the middle of a turn. Gives whether the bench has changed."""
        trimmed = self.trim(messages)
        if self._failures >= sleep.FAILURES and not overflowed:
            return trimmed
        return await self.sleep("overflow" if overflowed else "target", messages, emit) or trimmed

    async def sleep(self, why: SleepReason, messages: Collection[int], emit: Emit) -> bool:
        """Replace the older finished turns by a summary. Gives whether it did."""
        try:
            await self.asker.setting.model.prepare(emit)
            head.refresh(self.asker.setting)
            turns = room.finished(self._stream.bench, messages)
            shown = self._fitting(turns, halved=why == "overflow")
            going = turns if why == "rut" else sleep.older(turns, self._rates, self.asker.setting.bench_target)
            old = [row for turn in going[: len(shown)] for row in turn]
            if not any(row.entry.kind in ("message", "reply", "tool_call") for row in old):
                return False
            rows = [row for turn in shown for row in turn]
            words = max(min(self._rates.of_rows(old) // 4, self.asker.setting.bench_target // 12, 600), 15)
            dream, request = await self._dream("sleep", rows, 0, words, emit)
            if not dream.summary:
                raise ModelError("empty")
            longest = min(self._rates.of_rows(old), max(self.asker.setting.bench_target // 2, 200))
            if self._rates.of_text(SUMMARY.format(dream.summary)) >= longest:
                raise ModelError("no_gain")
        except ModelError as error:
            self._failures += 1
            self._record("sleep", error)
            return False
        self._settle(dream, rows, request)
        self._stream.append(
            Draft(Sleep(old[0].place, dream.summary, why), "agent", (request, *sorted(r.entry.seq for r in old)))
        )
        head.rewrite(self.asker.setting)
        self._failures = self.asker.last_size = 0
        return True

    async def settle(self, emit: Emit) -> None:
        """Propose notes from the turns since the last time. They stay on the bench."""
        if not self.unsettled:
            return
        try:
            await self.asker.setting.model.prepare(emit)
            head.refresh(self.asker.setting)
            turns = room.finished(self._stream.bench, ())
            whole = self._is_warm() and len(self._fitting(turns)) == len(turns)
            shown = turns if whole else self._fitting([new for turn in turns if (new := self._new(turn))])
            if not (rows := [row for turn in shown for row in turn]):
                return
            if sleep.is_simple(self.asker.setting.model.target) and not sleep.choices(self._new(rows)):
                return
            dream, request = await self._dream("settle", rows, 0 if whole else rows[0].place, 0, emit)
        except ModelError as error:
            return self._record("settle", error)
        self._settle(dream, rows, request)

    async def _dream(self, purpose: Purpose, rows: list[Row], first: int, words: int, emit: Emit) -> tuple[Dream, int]:
        """Gives the answer and the seq of its request.

        A cloud provider puts a schema ahead of the prompt, so with one the cache is lost. While that is warm, the first
        try goes without.
        """
        setting, target = self.asker.setting, self.asker.setting.model.target
        can_shape = target.dialect != "deepseek" and target.maker not in self._shapeless
        shaped = can_shape and (target.local or bool(first) or not self._is_warm())
        for last_try in (False, True):
            text, schema, cites = errands.question(setting, purpose, self._new(rows), len(rows), words)
            errand = Errand(purpose, text, first, rows[-1].place, schema if shaped else "")
            try:
                answer, usage = await self.asker.ask_aside(
                    self._stream.stage(Draft(errand, cites=cites)), purpose, emit
                )
            except ModelError as error:
                if last_try or not shaped or error.cause != "refused":
                    raise
                shaped = False
                continue
            self._stream.append(usage)
            if last_try and not shaped:
                self._shapeless.add(target.maker)
            if dream := sleep.read(answer.text, setting.secrets.scrub):
                return sleep.checked(dream, rows) if sleep.is_simple(target) else dream, usage.cites[0]
            if shaped or not can_shape:
                break
            shaped = True
        raise ModelError("garbled", f"not the JSON that was asked for (stop: {answer.stop})")

    def _settle(self, dream: Dream, rows: list[Row], request: int) -> None:
        head.refresh(self.asker.setting)  # what the owner wrote while the model was thinking comes first
        keeping.note_facts(self.asker.setting, dream.facts, self._new(rows))
        self._stream.commit(Draft(Settle(max(rows[-1].place, self._settled)), cites=(request,)))

    def _record(self, purpose: Purpose, error: ModelError) -> None:
        self._stream.append(Draft(Setback(purpose, error.cause, self.asker.setting.secrets.scrub(error.detail))))

    def _fitting(self, turns: Sequence[list[Row]], halved: bool = False) -> Sequence[list[Row]]:
        """The oldest turns that leave room for the question. After an overflow the window is in doubt."""
        target, rates, rows = self.asker.setting.model.target, self._rates, self._stream.bench.rows
        free = target.window - target.reserve - errands.room_for(target)
        free -= self.asker.bench_tokens() - rates.of_rows(row for row in rows if row.entry.kind != "memory_commit")
        half = sum(map(rates.of_rows, turns)) / 2
        return sleep.fitting(turns, rates, min(free, half) if halved else free)

    def _new(self, rows: Sequence[Row]) -> list[Row]:
        settled = self._settled
        return [row for row in rows if row.place > settled]

    def _is_warm(self) -> bool:
        target, last = self.asker.setting.model.target, self._stream.ledger.latest(ModelRequest)
        if not last or self._stream.ledger.target_of(last) != target:
            return False
        held = target.api == "embedded" and last.epoch == self._stream.ledger.head.epoch
        return last.seq > self._stream.bench.rewritten and (held or time.time() - last.at / 1000 < WARM)

    @property
    def _in_a_rut(self) -> bool:
        return self._failures < sleep.FAILURES and sleep.in_a_rut(
            self.asker.setting.model.target, self._stream.bench.rows
        )

    @property
    def _settled(self) -> int:
        return last.upto if (last := self._stream.ledger.latest_body(Settle)) else 0

    @property
    def _rates(self) -> tokens.Rates:
        return self.asker.gauge.rates(self.asker.setting.model.target)
