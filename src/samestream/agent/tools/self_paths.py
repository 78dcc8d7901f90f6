"""The paths under self/, at which `read` gives the manual, the status, the orders and the config. None is a file."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from samestream.agent.self_knowledge import manual, status
from samestream.agent.tools.invocation import ToolInvocation
from samestream.agent.tools.tool import ToolRefusal
from samestream.core.entries import Mark, Order
from samestream.core.trust import contracts
from samestream.errors import SamestreamError
from samestream.home import config_values
from samestream.home.config_file import load_config
from samestream.ledger.store import Ledger
from samestream.ledger.work import WorkItem
from samestream.work.action import ActionContext
from samestream.work.actions.configure import ConfigureAction
from samestream.work.catalogue import offered_names

CONTENTS = """You run in Samestream. Read these to answer questions about it:
self/manual?WORDS  searches its manual, such as self/manual?connect telegram
self/manual  lists the manual's pages
self/status  version, models, cost and caps, chat apps, grants and jobs
self/orders  the latest orders, and why each asked or did not; self/orders/41 is one of them
self/config  the settings, and how to change them"""

HOW_TO_CONFIGURE = """To propose a change, `act` with the action configure and arguments such as
{"changes": {"spend.daily": 5, "channels.telegram": {}, "voice": null}}
null removes a key or a table, and {} makes an empty table. The owner sees the diff and decides.
self/manual/configuration.md explains the keys. A key or token never goes here: `samestream setup` takes it."""


class SelfText(NamedTuple):
    """This is what a path under self/ holds."""

    text: str
    copies: Sequence[int] = ()  # The text repeats these entries.
    outside: bool = False


def is_self_path(path: str) -> bool:
    return bool(re.match(r"self(?:/|$)", path))


def read(invocation: ToolInvocation, path: str) -> SelfText:
    """Return what the path holds. A group, a limited device, a webhook and a sleep get none of it."""
    if invocation.side_turn or not invocation.live_visit.state.is_trusted:
        raise ToolRefusal("self/ cannot be read from here.")
    if invocation.origin.principal.startswith("hook:"):
        raise ToolRefusal("A webhook's turn cannot read self/.")

    name = path.removeprefix("self").strip("/")
    if name == "manual":
        return SelfText(manual.list_contents())
    in_manual = re.fullmatch(r"manual(?:/?\?(?:q=)?(?P<query>.*)|/(?P<part>.*))", name, re.DOTALL)
    if in_manual:
        part = manual.read_part(in_manual["part"]) if in_manual["part"] else None
        return SelfText(part or manual.search(in_manual["part"] or in_manual["query"]))

    action_context = invocation.order_taker.action_context(invocation.origin, invocation.audience)
    order_number = re.fullmatch(r"orders(?:/#?([0-9]{1,15}))?", name)
    if order_number:
        return _read_orders(action_context, int(order_number[1] or 0))
    if name == "status":
        return _read_status(invocation, action_context)
    if name in ("config", "config.toml"):
        return _read_config(action_context)
    return SelfText(CONTENTS)


def _read_status(invocation: ToolInvocation, action_context: ActionContext) -> SelfText:
    contract = action_context.origin.contract
    lines = status.describe_visit(invocation.selector.target, contract, action_context)
    if not contracts.keeps_bench(contract):
        return SelfText("\n".join([*lines, "This visit's contract withholds the rest."]))
    lines += status.describe_spend(invocation.spending.overview(), action_context.config)
    lines += status.describe_channels(invocation.channel_statuses())
    work_lines, copies = status.describe_jobs_and_grants(action_context)
    return SelfText("\n".join([*lines, *work_lines, "For orders, read self/orders."]), copies)


def _read_orders(action_context: ActionContext, seq: int) -> SelfText:
    orders = status.visible_orders(action_context, seq)
    if not orders:
        return SelfText("There is no such order in this visit's reach.")
    config = action_context.config
    lines = [status.describe_order(order, _was_asked(action_context.ledger, order), config) for order in orders]
    # The words of a webhook's or a coding task's order may be those of its caller.
    has_others_words = any(order.body.origin.principal.startswith(("hook:", "task:")) for order in orders)
    return SelfText("\n".join(lines), [order.seq for order in orders], has_others_words)


def _was_asked(ledger: Ledger, order: WorkItem[Order]) -> bool:
    """Return whether the order had to wait. One that did not is approved by the resident in the same commit."""
    following = ledger.get(order.seq + 1)
    if not following or following.body != Mark("approved"):
        return True
    return following.actor == "owner" or following.cites[0] != order.seq or following.at != order.entry.at


def _read_config(action_context: ActionContext) -> SelfText:
    """Return the values in force. The file itself is never shown, as a comment or a misplaced key may be a secret."""
    config = action_context.config
    contract = action_context.origin.contract
    if not contracts.keeps_bench(contract):
        raise ToolRefusal("This visit's contract withholds the config.")
    lines = [f"These values are in force, defaults included. {config_values.HIDDEN} may hold a secret."]
    if ConfigureAction.declaration.name in offered_names(config, contract):
        lines.append(HOW_TO_CONFIGURE)
    try:
        load_config(action_context.home.config)
    except SamestreamError as error:
        lines.append(f"The file has a fault, so these are its last good values. {error}")
    return SelfText("\n".join([*lines, "", *config_values.describe_config(config)]))
