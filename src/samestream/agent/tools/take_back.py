"""The tool with which the agent does what the owner takes back in plain words, or puts it to them for approval."""

from collections.abc import Sequence
from typing import Annotated

import msgspec
from msgspec import Meta
from msgspec.structs import replace

from samestream.agent import prompts
from samestream.agent.erasure.retraction_taker import RetractionPlan
from samestream.agent.tools.invocation import ToolInvocation
from samestream.agent.tools.take_back_choice import MAX_EXCHANGES, Chooser
from samestream.agent.tools.tool import PlacedOrder, Tool, ToolFacts, ToolRefusal
from samestream.agent.work import turn_facts
from samestream.core.entries import MAIN, Contract, Entry, EntryDraft, Retraction, RetractionKind
from samestream.core.erasure.retractions import Circumstances, Extent, WaitReason, has_missed, reason_to_wait
from samestream.core.erasure.text_matches import is_too_short_to_erase
from samestream.core.history import entry_text
from samestream.core.text import clip_text
from samestream.core.trust import audiences, contracts
from samestream.errors import ConflictError, NotFoundError, RequestError
from samestream.i18n import Phrase
from samestream.ledger.retractions import retractions_in_turn
from samestream.work.actions.take_back import TakeBackAction

MAX_WORDS_CHARS = 500
MAX_QUOTED_CHARS = 60

WHY_IT_WAITS: dict[WaitReason, str] = {
    "destroys": "an erase is for good",
    "widens": "it widens what is kept or known",
    "exposed": "text from outside is in this turn",
    "wide": "it may take more than the owner means",
    "not_last": "you can undo only your last changes to notes, and the owner may mean something else",
    "by_hand": "it would take a line that the owner wrote themselves",
}
WAITS = (
    "Not done, because {why}. The owner is shown the plan as order #{seq}, and nothing changes unless they approve it "
    "there. You cannot do that for them. {how}{found}"
)
NO_MATCH = (
    "Nothing was done: no earlier message or note in your reach has those whole words. Find it with `recall` and give "
    "`ids`, or `words` exactly as they were said, in that language. For this exchange alone, give neither."
)
WHAT_FOLLOWS: dict[RetractionKind, str] = {
    "forget": "When this turn ends, this exchange is forgotten, with all that you note in it.{found} The owner can "
    "still read it, and can undo this. Nothing is erased.",
    "private": "When this turn ends, this exchange is private.{found} It leaves your view, and noted lines move to "
    "silt/private/. `recall` finds it only in visits that may see private notes.",
    "off_record": "When this turn ends, this exchange and all that follows are off the record: you have no memory, and "
    "it is erased every few minutes, until the owner asks to go back and confirms. Earlier talk stays. Note nothing.",
}


class TakeBackTool(Tool):
    """If the owner asks: forget, erase, keep private, go off or on the record, or undo your last notes or forget.
    Only this does so; claim only its result."""

    facts = ToolFacts(name="take_back", offered="with_actions", webhook_may_use=False, recalls_the_past=False)

    how: RetractionKind
    last: Annotated[int, Meta(description="How many prior exchanges")] = 0
    words: Annotated[str, Meta(description="Exact text")] = ""
    ids: Annotated[list[str], Meta(description="#numbers, note paths")] = []  # noqa: RUF012

    @classmethod
    def mend_arguments(cls, arguments: dict[str, object]) -> dict[str, object]:
        """Take one id for a list of them, a number for its digits, and a null for an argument that is left out."""
        mended = {name: value for name, value in arguments.items() if value is not None}
        if "ids" in mended:
            ids = mended["ids"] if isinstance(mended["ids"], list) else [mended["ids"]]
            mended["ids"] = [_as_text(name) for name in ids if name != ""]
        if "words" in mended:
            mended["words"] = _as_text(mended["words"])
        return mended

    def subject(self) -> str:
        return self.how

    async def run(self, invocation: ToolInvocation) -> list[EntryDraft] | PlacedOrder:
        """Record the retraction for the end of the turn, or raise its order."""
        _require_owners_turn(invocation)
        reach = invocation.reach.for_lookup()
        chooser = Chooser(invocation.ledger, invocation.bench, reach, invocation.messages)
        if self.how == "undo":
            return await _undo(invocation, chooser)

        if self.how == "erase" or self.words:
            await invocation.memory_files.catch_up()  # A plan covers only the notes that are indexed.
        retraction = self._retraction(invocation, chooser)
        plan = await invocation.retractions.plan(retraction, invocation.messages, reach)
        quoted = chooser.quotable(retraction.chosen, invocation.audience)
        found = _account_of(retraction, plan.extent, quoted)
        circumstances = _circumstances(invocation)
        if has_missed(retraction, plan.extent, circumstances):
            raise ToolRefusal(NO_MATCH)
        reason = reason_to_wait(retraction, plan.extent, circumstances)
        if reason:
            return await _ask_owner(invocation, retraction, plan, reason, found, quoted)

        if self.how == "private" and audiences.is_private(reach.audience):
            invocation.touched.append("private")  # What the agent writes from here on is private too.
        record = EntryDraft(retraction, "agent", (min(invocation.messages),), invocation.audience)
        return [record, *invocation.result(WHAT_FOLLOWS[self.how].format(found=found), [entry.seq for entry in quoted])]

    def _retraction(self, invocation: ToolInvocation, chooser: Chooser) -> Retraction:
        """Check the arguments, and find what they name."""
        state = invocation.live_visit.state
        if self.how == "off_record" and state.contract.scope == "instant":
            raise ToolRefusal("This talk is off the record already.")
        if self.how == "on_record" and not state.terms.off_record and state.terms.left_lane != state.terms.lane:
            raise ToolRefusal("This talk was not taken off the record. Only the `trust` command changes its contract.")
        if self.how in ("off_record", "on_record"):
            return Retraction(self.how)

        words = self.words.strip()
        if words and (is_too_short_to_erase(words) or len(words) > MAX_WORDS_CHARS):
            raise ToolRefusal("Nothing was done: `words` must be a name or a phrase, of at least three letters.")
        if not 0 <= self.last <= MAX_EXCHANGES or len(self.ids) > MAX_EXCHANGES:
            raise ToolRefusal(f"Nothing was done: `last` and `ids` can name up to {MAX_EXCHANGES} each.")
        seqs, paths = chooser.named(self.ids)
        may_change_all = _may_change_all(invocation.live_visit.contract)
        recent = chooser.last_exchanges(self.last, from_any_bench=may_change_all)
        chosen = {*seqs, *recent}
        if self.how != "erase":
            chosen -= invocation.ledger.forgotten_among(recent)
        if recent and not (chosen or words or paths):
            raise ToolRefusal("Nothing was done: that is forgotten already. It can still be erased, or brought back.")
        return Retraction(self.how, tuple(sorted(chosen)), words, tuple(paths))


def _as_text(value: object) -> object:
    return str(value) if type(value) is int else value


def _require_owners_turn(invocation: ToolInvocation) -> None:
    """Refuse unless the owner began this very turn, on a line that can do all that they can."""
    live_visit = invocation.live_visit
    speakers = {message.actor for message in invocation.ledger.get_many(invocation.messages)}
    if speakers != {"owner"} or invocation.side_turn or not live_visit.state.is_trusted:
        raise ToolRefusal("Nothing was done. Only the owner can ask for that, in a talk of their own.")


def _circumstances(invocation: ToolInvocation) -> Circumstances:
    messages = invocation.messages
    return Circumstances(
        is_exposed=turn_facts.is_exposed(invocation.ledger, invocation.live_visit.view.bench, min(messages)),
        may_change_all=_may_change_all(invocation.live_visit.contract),
        earlier_retractions=len(retractions_in_turn(invocation.ledger, messages)),
    )


def _may_change_all(contract: Contract) -> bool:
    return contract.permissions == contracts.ALL_PERMISSIONS


def _account_of(retraction: Retraction, extent: Extent, quoted: Sequence[Entry]) -> str:
    """Tell the model what was found, so that it notices if it has named the wrong thing."""
    if retraction.how in ("off_record", "on_record"):
        return ""
    if not extent.messages and not extent.lines:
        return " It covers nothing else that you can see: for earlier talk, give `last`, or `ids` from `recall`."
    counts = f" It also covers earlier messages and replies: {extent.messages}; lines of notes: {extent.lines}."
    openings = [clip_text(" ".join(entry_text.describe(entry).split()), MAX_QUOTED_CHARS) for entry in quoted]
    return counts + "".join(f' One begins: "{opening}"' for opening in openings)


async def _undo(invocation: ToolInvocation, chooser: Chooser) -> list[EntryDraft] | PlacedOrder:
    """Undo whatever came last: a request that still waits, a forget, or the agent's changes to notes."""
    targets = [entry for entry in invocation.retractions.undoable() if _may_undo(invocation, entry)]
    if not targets:
        raise ToolRefusal("There is nothing that you can undo in this visit.")
    target = max(targets, key=lambda entry: entry.seq)
    if target.kind == "erase":
        raise ToolRefusal("Nothing was undone. The last thing done was an erase, and that is for good.")
    if target.kind == "seclusion":
        raise ToolRefusal("Nothing was undone. What was made private stays so, but the owner can move a note back.")
    if target.kind == "order":
        invocation.retractions.withdraw(target.seq)
        return invocation.result(f"Order #{target.seq} is withdrawn. Nothing else has changed.")

    retraction = Retraction("undo", (target.seq,))
    reason = reason_to_wait(retraction, Extent(), _circumstances(invocation))
    if target.kind == "forget":
        reason = "widens"
    elif not chooser.is_last_thing_done(target):
        reason = reason or "not_last"
    if reason:
        plan = await invocation.retractions.plan(retraction, invocation.messages, invocation.reach.for_lookup())
        return await _ask_owner(invocation, retraction, plan, reason)

    try:
        paths = invocation.retractions.undo_changes(target.seq)
    except (ConflictError, NotFoundError, RequestError) as error:
        # The reason can name a note that the turn may not hear of.
        invocation.notices.add(Phrase("notice.plain", why=error))
        raise ToolRefusal("Nothing was undone, as the notes have changed since. The owner is told why.") from error
    heard_paths = [path for path in paths if audiences.hears(invocation.audience, audiences.of_path(path))]
    listed = ", ".join(heard_paths) or "notes"
    return invocation.result(f"Your last changes to {listed} are undone. What was said is not forgotten.")


def _may_undo(invocation: ToolInvocation, target: Entry) -> bool:
    """Return whether this visit may know of an order, a version, or something that the owner took back."""
    live_visit = invocation.live_visit
    reach = invocation.reach.for_lookup()
    if target.kind == "order":
        return target.bench == live_visit.view.bench
    if target.kind != "memory_commit":
        return reach.history or (reach.notes and target.seq > live_visit.view.visit)
    return target.visit == live_visit.view.visit or _may_change_all(live_visit.contract)


async def _ask_owner(
    invocation: ToolInvocation,
    retraction: Retraction,
    plan: RetractionPlan,
    reason: WaitReason,
    found: str = "",
    quoted: Sequence[Entry] = (),
) -> PlacedOrder:
    """Raise the order. The result does not cite it, since its plan may be narrower than the turn."""
    first_message = min(invocation.messages)
    view = replace(invocation.live_visit.view, audience=audiences.narrowest(invocation.audience, [plan.audience]))
    cites: tuple[int, ...] = (invocation.call.seq, first_message)
    if retraction.how == "on_record":
        # The order holds none of the visit's words, and must outlast its erasure.
        view = MAIN
        cites = ()
    action = TakeBackAction(retraction, first_message, plan.text, plan.digest)
    order = await invocation.order_taker.raise_order(
        invocation.origin, view, cites, action.declaration.name, msgspec.to_builtins(action)
    )
    counted = found if reason != "wide" else ""  # Counting stops early where there is too much.
    how = prompts.fill("how_to_approve", seq=order.seq)
    text = WAITS.format(why=WHY_IT_WAITS[reason], seq=order.seq, how=how, found=counted)
    return PlacedOrder(order, report=lambda _: invocation.result(text, [entry.seq for entry in quoted]))
