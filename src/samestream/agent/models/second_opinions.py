"""Asking a second model: for the agent with `consult`, and for the owner in a cross-check."""

from collections.abc import Callable

from samestream.agent import prompts
from samestream.agent.bench import head
from samestream.agent.models.failover import with_any
from samestream.agent.models.requester import Emit, ModelRequester
from samestream.agent.sleep import questions
from samestream.agent.trust import carry_over
from samestream.core import fold
from samestream.core.bench import drops
from samestream.core.entries import Entry, EntryDraft, Errand, Opinion, Purpose
from samestream.core.models.router import RoutedModel
from samestream.core.sleep import answers
from samestream.i18n import SamestreamError, tell_cause
from samestream.models.wire import ModelError


async def consult(asker: ModelRequester, call: Entry, question: str, name: str) -> str:
    """The other model sees the head and the question, and none of the talk."""
    setting = asker.setting
    first = setting.choice

    def errand() -> EntryDraft:
        body = Errand("consult", prompts.filled("consult", question=question), setting.ledger.tip.seq + 1, 0)
        return EntryDraft(body, "agent", (call.seq,))

    try:
        text, usage = await _ask_another(asker, "consult", first.role, name, errand, lambda _: None)
        setting.seat.append(usage)
        return f"{setting.choice.role} answers:\n{text}"
    finally:
        setting.use(first)


async def cross_check(asker: ModelRequester, name: str, emit: Emit) -> Entry:
    """The other model gets what the first had for its last reply, as far as it fits, and does not see that reply."""
    setting = asker.setting
    head.refresh(setting)
    carry_over.carry_in(setting)
    turns = drops.finished(setting.seat.bench, ())
    last = [row for row in (turns[-1] if turns else []) if row.entry.kind in ("reply", "drop")][-1:]
    if not last or (reply := last[0].entry).actor != "agent" or reply.kind != "reply":
        raise SamestreamError("request.no_reply")
    made = setting.ledger.choice_at(reply.seq)

    def errand() -> EntryDraft:
        shown = answers.fitting(turns[::-1], setting.rates, asker.room_for_rows() - questions.PROMPT_TOKENS)
        if not shown:
            raise ModelError("too_long")
        return EntryDraft(Errand("crosscheck", prompts.filled("crosscheck"), shown[-1][0].place, last[0].place - 1))

    try:
        text, usage = await _ask_another(asker, "crosscheck", made.role if made else "", name, errand, emit)
    except ModelError as error:
        why = tell_cause(error.cause, setting.secrets.scrub(error.detail))
        raise SamestreamError("notice.no_crosscheck", why=why) from error
    opinion = EntryDraft(Opinion(text, setting.model.target.model), "agent", (*usage.cites, reply.seq))
    return setting.seat.append(usage, opinion)[-1]


async def _ask_another(
    asker: ModelRequester, purpose: Purpose, first: str, name: str, errand: Callable[[], EntryDraft], emit: Emit
) -> tuple[str, EntryDraft]:
    setting = asker.setting
    audience = fold.audience_of(setting.seat.bench)
    others = [
        each.role for each in setting.choices(purpose, audience) if each.role != first and name in ("", each.role)
    ]
    if name == first:
        raise SamestreamError("request.same_model", name=name)
    if not others:
        raise SamestreamError("request.no_other")

    async def work() -> tuple[str, EntryDraft]:
        draft = errand()
        asked = setting.seat.stage(EntryDraft(draft.body, draft.actor, draft.cites, audience))
        answer, usage = await asker.ask_aside(asked, purpose, emit)
        return setting.secrets.scrub(answer.text), usage

    choices = [RoutedModel(role, "agent" if purpose == "consult" else "owner") for role in others]
    return await with_any(asker, choices, work, emit)
