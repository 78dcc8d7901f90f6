"""One side request that proposes notes, and for a sleep a summary or for a closing visit a snapshot."""

import time
from collections.abc import Awaitable, Callable, Sequence
from typing import NamedTuple, TypeVar

from samestream.agent import prompts
from samestream.agent.bench import head
from samestream.agent.memory import commits
from samestream.agent.models.failover import with_any
from samestream.agent.models.requester import Emit, ModelRequester
from samestream.agent.sleep import questions
from samestream.agent.symbols import signs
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
    def __init__(self, asker: ModelRequester) -> None:
        self._asker, self._setting = asker, asker.setting
        self._shapeless: set[str] = set()  # models whose provider refused a schema

    async def attempt(
        self, purpose: Purpose, audience: Audience, work: Callable[[], Awaitable[T]], emit: Emit
    ) -> T | ModelError:
        """With the first model that can. A failure is put on the ledger. The turn's own model is kept."""
        setting, asker = self._setting, self._asker
        before, patient = setting.choice, asker.patient

        async def ready() -> T:
            head.refresh(setting)
            carry_over.carry_in(setting)
            return await work()

        try:
            return await with_any(asker, setting.choices(purpose, audience), ready, emit)
        except ModelError as error:
            setback = Setback(purpose, error.cause, setting.secrets.scrub(error.detail))
            setting.seat.append(EntryDraft(setback, audience=audience))
            return error
        finally:
            setting.use(before)
            asker.patient = patient

    async def dream(self, subject: SleepSubject, audience: Audience, emit: Emit) -> SleepResult:
        """A cloud provider puts a schema ahead of the prompt, which loses a warm cache. Then the first try has none."""
        setting, target = self._setting, self._setting.model.target
        purpose, rows, new, first, words, apart = subject
        audience = audiences.narrowest(audience, {row.entry.audience for row in rows})
        can_shape = target.dialect != "deepseek" and target.maker not in self._shapeless
        shaped = can_shape and (target.local or bool(first) or not self.is_warm())
        for last_try in (False, True):
            text, schema, cites = questions.question(setting, purpose, new, len(rows), words, audience)
            if apart:
                said = "\n\n".join(map(quoted, rows))
                text = prompts.filled("elsewhere" if purpose == "distill" else "apart", said=said, question=text)
                cites += tuple(row.entry.seq for row in rows)
            errand = Errand(purpose, text, first, rows[-1].place, schema if shaped else "")
            try:
                asked = setting.seat.stage(EntryDraft(errand, cites=cites, audience=audience))
                answer, usage = await self._asker.ask_aside(asked, purpose, emit)
            except ModelError as error:
                if last_try or not shaped or error.cause != "refused":
                    raise
                shaped = False
                continue
            setting.seat.append(usage)
            if last_try and not shaped:
                self._shapeless.add(target.maker)
            if dream := answers.read(answer.text, setting.secrets.scrub):
                small = answers.is_simple(target)
                return SleepResult(answers.checked(dream, rows) if small else dream, usage.cites[0], audience, small)
            if shaped or not can_shape:
                break
            shaped = True
        raise ModelError("garbled", f"not the JSON that was asked for (stop: {answer.stop})")

    def note(self, dreamt: SleepResult, rows: Sequence[Row]) -> None:
        head.refresh(self._setting)  # what the owner wrote while the model was thinking comes first
        commits.note_facts(self._setting, dreamt.audience, dreamt.dream.facts, rows)
        for reported in dreamt.dream.symbols if signs.may_change(self._setting, dreamt.audience) else ():
            signs.report(self._setting, reported, dreamt.small)

    async def settle_apart(self, rows: Sequence[Row], emit: Emit) -> None:
        """Notes from the private turns that left marks among these rows, each as narrow as its turn was."""
        setting, told = self._setting, dict[Audience, list[Row]]()
        for mark in filter(answers.is_private_mark, rows if setting.contract.permissions.emit_snapshots else ()):
            turn = setting.ledger.some(set(mark.entry.cites) - setting.ledger.forgotten(mark.entry.cites))
            audience = audiences.narrowest(setting.seat.view.audience, [entry.audience for entry in turn])
            if audiences.hears(setting.granted().audience, audience):  # it may have been another visit's
                told.setdefault(audience, []).extend(Row(m.seq, m) for m in turn if isinstance(m.body, Message))
        for audience, said in told.items():

            async def work(audience: Audience = audience, said: list[Row] = said) -> None:
                fit = answers.fitting([[row] for row in said], setting.rates, self.room_for_rows())
                shown = [row for [row] in fit]
                if answers.is_worth_asking("settle", setting.model.target, shown):
                    subject = SleepSubject("settle", shown, shown, setting.ledger.tip.seq + 1, apart=True)
                    self.note(await self.dream(subject, audience, emit), shown)

            await self.attempt("settle", audience, work, emit)

    def room_for_rows(self) -> int:
        return self._asker.room_for_rows() - questions.room_for(self._setting.model.target)

    def is_warm(self) -> bool:
        setting, target = self._setting, self._setting.model.target
        last = setting.ledger.latest(ModelRequest)
        if not last or last.bench != setting.seat.view.bench or setting.ledger.target_of(last) != target:
            return False
        held = target.api == "embedded" and last.epoch == setting.ledger.head.epoch
        return last.seq > setting.seat.bench.rewritten and (held or time.time() - last.at / 1000 < WARM)
