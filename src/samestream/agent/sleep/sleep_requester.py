"""One side request that proposes notes, and for a sleep a summary or for a closing visit a snapshot."""

import time
from collections.abc import Awaitable, Callable, Sequence
from typing import NamedTuple, TypeVar

from samestream.agent import prompts
from samestream.agent.bench import head
from samestream.agent.memory import memory_files
from samestream.agent.models.failover import with_any
from samestream.agent.models.requester import Emit, ModelRequester
from samestream.agent.sleep import questions
from samestream.agent.symbols import visit_symbols
from samestream.agent.trust import carry_over
from samestream.core.entries import Audience, EntryDraft, Errand, Imported, Message, ModelRequest, Purpose, Setback
from samestream.core.fold import Row
from samestream.core.sleep import answers
from samestream.core.sleep.answers import SleepAnswer
from samestream.core.trust import audiences
from samestream.models.wire import ModelError

T = TypeVar("T")

WARM = 5 * 60  # seconds for which a provider keeps a prefix
LONGEST_APART = 2000  # characters of one message that is quoted in a question


class SleepSubject(NamedTuple):
    purpose: Purpose
    rows: Sequence[Row]  # those that the model is shown
    new: Sequence[Row]  # those of them that are not yet settled
    first: int = 0  # the place that it starts from, if it does not share the stream's prefix
    words: int = 0  # that a summary may have
    apart: bool = False  # the rows are not on the bench, and are quoted in the question


class SleepResult(NamedTuple):
    dream: SleepAnswer
    request: int
    audience: Audience
    small: bool  # its model is too small to classify


def quoted(row: Row) -> str:
    return row.entry.body.text[:LONGEST_APART] if isinstance(row.entry.body, Message | Imported) else ""


class SleepRequester:
    def __init__(self, requester: ModelRequester) -> None:
        self._requester, self._context = requester, requester.context
        self._shapeless: set[str] = set()  # models whose provider refused a schema

    async def attempt(
        self, purpose: Purpose, audience: Audience, work: Callable[[], Awaitable[T]], emit: Emit
    ) -> T | ModelError:
        """With the first model that can. A failure is put on the ledger. The turn's own model is kept."""
        context, requester = self._context, self._requester
        before, patient = context.choice, requester.patient

        async def ready() -> T:
            head.refresh(context)
            carry_over.carry_in(context)
            return await work()

        try:
            return await with_any(requester, context.choices(purpose, audience), ready, emit)
        except ModelError as error:
            setback = Setback(purpose, error.cause, context.secrets.scrub(error.detail))
            context.live_visit.append(EntryDraft(setback, audience=audience))
            return error
        finally:
            context.use(before)
            requester.patient = patient

    async def dream(self, subject: SleepSubject, audience: Audience, emit: Emit) -> SleepResult:
        """A cloud provider puts a schema ahead of the prompt, which loses a warm cache. Then the first try has none."""
        context, target = self._context, self._context.model.target
        purpose, rows, new, first, words, apart = subject
        audience = audiences.narrowest(audience, {row.entry.audience for row in rows})
        can_shape = target.dialect != "deepseek" and target.maker not in self._shapeless
        shaped = can_shape and (target.local or bool(first) or not self.is_warm())
        for last_try in (False, True):
            text, schema, cites = questions.question(context, purpose, new, len(rows), words, audience)
            if apart:
                said = "\n\n".join(map(quoted, rows))
                text = prompts.filled("elsewhere" if purpose == "distill" else "apart", said=said, question=text)
                cites += tuple(row.entry.seq for row in rows)
            errand = Errand(purpose, text, first, rows[-1].place, schema if shaped else "")
            try:
                asked = context.live_visit.stage(EntryDraft(errand, cites=cites, audience=audience))
                answer, usage = await self._requester.ask_aside(asked, purpose, emit)
            except ModelError as error:
                if last_try or not shaped or error.cause != "refused":
                    raise
                shaped = False
                continue
            context.live_visit.append(usage)
            if last_try and not shaped:
                self._shapeless.add(target.maker)
            if dream := answers.read(answer.text, context.secrets.scrub):
                small = answers.is_simple(target)
                return SleepResult(answers.checked(dream, rows) if small else dream, usage.cites[0], audience, small)
            if shaped or not can_shape:
                break
            shaped = True
        raise ModelError("garbled", f"not the JSON that was asked for (stop: {answer.stop})")

    def note(self, dreamt: SleepResult, rows: Sequence[Row]) -> None:
        head.refresh(self._context)  # what the owner wrote while the model was thinking comes first
        memory_files.note_facts(self._context, dreamt.audience, dreamt.dream.facts, rows)
        for reported in dreamt.dream.symbols if visit_symbols.may_change(self._context, dreamt.audience) else ():
            visit_symbols.report(self._context, reported, dreamt.small)

    async def settle_apart(self, rows: Sequence[Row], emit: Emit) -> None:
        """Notes from the private turns that left marks among these rows, each as narrow as its turn was."""
        context, told = self._context, dict[Audience, list[Row]]()
        for mark in filter(answers.is_private_mark, rows if context.contract.permissions.emit_snapshots else ()):
            turn = context.ledger.some(set(mark.entry.cites) - context.ledger.forgotten(mark.entry.cites))
            audience = audiences.narrowest(context.live_visit.view.audience, [entry.audience for entry in turn])
            if audiences.hears(context.granted().audience, audience):  # it may have been another visit's
                told.setdefault(audience, []).extend(Row(m.seq, m) for m in turn if isinstance(m.body, Message))
        for audience, said in told.items():

            async def work(audience: Audience = audience, said: list[Row] = said) -> None:
                fit = answers.fitting([[row] for row in said], context.rates, self.room_for_rows())
                shown = [row for [row] in fit]
                if answers.is_worth_asking("settle", context.model.target, shown):
                    subject = SleepSubject("settle", shown, shown, context.ledger.tip.seq + 1, apart=True)
                    self.note(await self.dream(subject, audience, emit), shown)

            await self.attempt("settle", audience, work, emit)

    def room_for_rows(self) -> int:
        return self._requester.room_for_rows() - questions.room_for(self._context.model.target)

    def is_warm(self) -> bool:
        context, target = self._context, self._context.model.target
        last = context.ledger.latest(ModelRequest)
        if not last or last.bench != context.live_visit.view.bench or context.ledger.target_of(last) != target:
            return False
        held = target.api == "embedded" and last.epoch == context.ledger.head.epoch
        return last.seq > context.live_visit.bench.rewritten and (held or time.time() - last.at / 1000 < WARM)
