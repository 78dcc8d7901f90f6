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
from samestream.errors import RequestError, SamestreamError
from samestream.i18n import tell_cause
from samestream.models.wire import ModelError


async def consult(requester: ModelRequester, call: Entry, question: str, name: str) -> str:
    """The other model sees the head and the question, and none of the talk."""
    context = requester.context
    first = context.choice

    def errand() -> EntryDraft:
        body = Errand("consult", prompts.filled("consult", question=question), context.ledger.tip.seq + 1, 0)
        return EntryDraft(body, "agent", (call.seq,))

    try:
        text, usage = await _ask_another(requester, "consult", first.role, name, errand, lambda _: None)
        context.live_visit.append(usage)
        return f"{context.choice.role} answers:\n{text}"
    finally:
        context.use(first)


async def cross_check(requester: ModelRequester, name: str, emit: Emit) -> Entry:
    """The other model gets what the first had for its last reply, as far as it fits, and does not see that reply."""
    context = requester.context
    head.refresh(context)
    carry_over.carry_in(context)
    turns = drops.finished(context.live_visit.bench, ())
    last = [row for row in (turns[-1] if turns else []) if row.entry.kind in ("reply", "drop")][-1:]
    if not last or (reply := last[0].entry).actor != "agent" or reply.kind != "reply":
        raise RequestError("request.no_reply")
    made = context.ledger.choice_at(reply.seq)

    def errand() -> EntryDraft:
        shown = answers.fitting(turns[::-1], context.rates, requester.room_for_rows() - questions.PROMPT_TOKENS)
        if not shown:
            raise ModelError("too_long")
        return EntryDraft(Errand("crosscheck", prompts.filled("crosscheck"), shown[-1][0].place, last[0].place - 1))

    try:
        text, usage = await _ask_another(requester, "crosscheck", made.role if made else "", name, errand, emit)
    except ModelError as error:
        why = tell_cause(error.cause, context.secrets.scrub(error.detail))
        raise SamestreamError("notice.no_crosscheck", why=why) from error
    opinion = EntryDraft(Opinion(text, context.model.target.model), "agent", (*usage.cites, reply.seq))
    return context.live_visit.append(usage, opinion)[-1]


async def _ask_another(
    requester: ModelRequester, purpose: Purpose, first: str, name: str, errand: Callable[[], EntryDraft], emit: Emit
) -> tuple[str, EntryDraft]:
    context = requester.context
    audience = fold.audience_of(context.live_visit.bench)
    others = [
        each.role for each in context.choices(purpose, audience) if each.role != first and name in ("", each.role)
    ]
    if name == first:
        raise RequestError("request.same_model", name=name)
    if not others:
        raise RequestError("request.no_other")

    async def work() -> tuple[str, EntryDraft]:
        draft = errand()
        asked = context.live_visit.stage(EntryDraft(draft.body, draft.actor, draft.cites, audience))
        answer, usage = await requester.ask_aside(asked, purpose, emit)
        return context.secrets.scrub(answer.text), usage

    choices = [RoutedModel(role, "agent" if purpose == "consult" else "owner") for role in others]
    return await with_any(requester, choices, work, emit)
