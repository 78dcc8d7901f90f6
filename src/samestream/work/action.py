"""This module defines an action: what each one declares about itself, what it is given, and what it returns."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import Any, ClassVar, Literal, NamedTuple, Protocol

from msgspec import Struct

from samestream.core.entries import Audience, Changed, Chat, Contract, EntryDraft, Origin
from samestream.core.trust import contracts
from samestream.core.work.grant_rules import ActionEffect
from samestream.home.config import Config
from samestream.home.folder import Home
from samestream.home.secrets import Secrets
from samestream.ledger.store import Ledger
from samestream.ledger.work import WorkItems
from samestream.work.browser.open_tabs import OpenTabs
from samestream.work.mcp_servers import McpServers
from samestream.work.undo.recording import RecordedChanges


class TaskRunner(Protocol):
    """Actions reach the resident's background tasks through this. Each task is known by the seq of its order."""

    async def run(self, seq: int, brief: str) -> "ActionResult": ...

    def draft_steering(self, task: int, text: str, order: int) -> EntryDraft: ...

    def cancel(self, task: int) -> None: ...


class ActionContext(NamedTuple):
    """This holds what an action may use, and says who asks for it and when."""

    home: Home
    config: Config
    secrets: Secrets
    ledger: Ledger
    work_items: WorkItems
    # Each known chat is listed by the seq of its entry.
    chats: Mapping[int, Chat]
    mcp_servers: McpServers
    browser_tabs: OpenTabs
    origin: Origin
    # This is the audience of the turn that asked, which says what that turn may have drawn on.
    audience: Audience
    now: int
    # This carries out the retraction of the order with that seq, between turns.
    carry_out_retraction: Callable[[int], Awaitable["ActionResult"]]
    tasks: TaskRunner


class RunningOrder(NamedTuple):
    """This links an action to its order while it runs."""

    # This is the seq of the order.
    seq: int
    # The owner can watch the text that is passed to this.
    log: Callable[[str], None]
    # This raises a `permit` order with these arguments, waits for its answer, and says whether it was approved.
    ask_permission: Callable[[dict[str, Any]], Awaitable[bool]]


class FollowUp(NamedTuple):
    """This names an order to raise when another has ended, such as the merge after a coding task."""

    action: str
    arguments: dict[str, Any]


class ActionResult(NamedTuple):
    """This holds what an action did. The resident makes the order's receipt from it."""

    ok: bool
    text: str
    # These are appended together with the receipt, so that both happen or neither does.
    drafts: Sequence[EntryDraft] = ()
    # An undo deletes these new files.
    created: Sequence[Changed] = ()
    # This says what a snapshot found the action to have changed.
    recorded: RecordedChanges = RecordedChanges()
    # The text may quote these attachments, so it goes with its order when one of them is erased.
    quoted: Sequence[int] = ()
    # An undo can revert this git commit.
    commit: str = ""
    follow_up: FollowUp | None = None
    # The text rests on something of this audience, so the receipt is heard by no more than that.
    audience: Audience = "owner"


class StoppedWithChanges(asyncio.CancelledError):
    """An action was cancelled, and has recorded what it had changed until then."""

    def __init__(self, recorded: RecordedChanges) -> None:
        super().__init__()
        self.recorded = recorded


class GrantRule(Struct, frozen=True, kw_only=True):
    """This says what a grant for an action may name."""

    facts: tuple[str, ...]
    # These facts are either left out or "true".
    switches: tuple[str, ...] = ()
    # A grant must name these facts, which say where the action sends.
    destination: tuple[str, ...] = ()
    # If this names a switch, the action sends nothing without it.
    sends_only_with: str = ""
    # Any of its facts may be granted as `*`. Otherwise only a host may.
    takes_any_value: bool = False
    # It spells a grant's facts as the action's effect does, because the two are compared as text.
    normalise: Callable[[dict[str, str]], dict[str, str]] = dict


class ActionDeclaration(Struct, frozen=True, kw_only=True):
    """This holds all that other code needs to know about an action, so that none of it tests the action's name.

    The facts that bear on safety have no default.
    """

    # Orders and grants store the name, so it can never change.
    name: str
    # It says whether a model is told of the action and may ask for it.
    is_offered: Callable[[Config, Contract], bool]
    # The output may hold text from outside. A model must distrust it, and takes a turn to report it to the owner.
    outside: bool
    # With None, no grant can cover the action.
    grant: GrantRule | None

    # A coding task runs for long, so nobody waits for it and only a few run at once.
    is_coding_task: bool = False
    # Nobody waits for a background task either. It keeps its work on the ledger, so it goes on after a restart.
    is_background_task: bool = False
    # It changes nothing, so it can run at the same time as others of its kind.
    only_looks: bool = False
    # What it would do depends on the action before it, so its order is not raised together with others.
    stands_alone: bool = False
    # It cannot run during a turn, so the turn that asks for it does not wait for the answer.
    runs_between_turns: bool = False
    # The agent and the owner are told when its order ends.
    reports_ending: bool = True
    # The owner sees its receipt as a notice, whatever the model then says.
    shows_receipt: bool = False
    # A model is told this of its order. What the owner is shown may hold more than the turn that asked could see.
    told_to_models: Literal["shown", "arguments", "name"] = "shown"
    # It records every file that it changes, so a receipt with no changes means that there is nothing to undo.
    watches_files: bool = False
    # It makes a folder for the one file that it writes, and an undo removes that folder too.
    makes_folder: bool = False
    # It takes back the order with that seq, and returns what the owner should know. It may refuse by raising.
    undo: Callable[[ActionContext, int], str] | None = None
    # It can forget or erase its own order, which repeats the words that it removes. It still gets a receipt.
    may_remove_its_order: bool = False
    # These arguments depend on when it was asked, so two orders that differ only in them are the same.
    relative_arguments: tuple[str, ...] = ()

    @property
    def runs_long(self) -> bool:
        return self.is_coding_task or self.is_background_task


def always(config: Config, contract: Contract) -> bool:
    """Offer the action in every visit that may act at all."""
    return True


def never(config: Config, contract: Contract) -> bool:
    """Keep the action from the `act` tool. The owner, the resident or another tool asks for it."""
    return False


def if_bench_is_kept(config: Config, contract: Contract) -> bool:
    """Offer the action only in a visit that keeps the stream's bench, because it could reach the past."""
    return contracts.keeps_bench(contract)


class Action(Struct, forbid_unknown_fields=True):
    """This is the base class of actions.

    An action's fields are its arguments. If it is ever offered to a model, its docstring is what the model is told.
    Each action sets `declaration`, and each built-in one is listed in `catalogue.ACTIONS`.
    """

    declaration: ClassVar[ActionDeclaration]

    async def effect(self, action_context: ActionContext) -> ActionEffect:
        """Describe what the action would do, without doing any of it. Raise if it cannot be done as asked.

        This is called when the order is raised, and again just before it runs. It runs only if the text that is shown
        is the same both times, so that text must not depend on the language or on the time.
        """
        raise NotImplementedError

    async def perform(self, action_context: ActionContext, running: RunningOrder) -> ActionResult:
        """Do what `effect` described. A grant or the owner has allowed it by then."""
        raise NotImplementedError
