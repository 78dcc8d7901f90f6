"""This module decides whether an action may run without asking the owner.

Authority comes from who began the turn, and never from text on the bench. Text there can only take authority away: a
turn is *tainted* while the bench holds words of anyone but the owner and the agent, which could be instructions.
"""

from collections.abc import Iterable, Mapping
from typing import Literal, NamedTuple, TypeAlias

from msgspec import json

from samestream.core import entries as e
from samestream.core import kinds
from samestream.core.entries import Audience, Entry, Want
from samestream.core.times import DAY_MS
from samestream.core.trust.audiences import is_room

Risk: TypeAlias = Literal["none", "low", "medium", "high"]

ORDER_LIFETIME_MS = DAY_MS  # For this long an order can be answered, and once it is approved it can begin.
MAX_GRANT_SECONDS = 90 * DAY_MS // 1000
MAX_WAITING_ORDERS = 20  # One principal can have this many orders waiting.
MAX_TURN_CHAIN = 8  # This many turns in a row can each be started by the result of the last one's action.


class ActionEffect(NamedTuple):
    """This says what an action would do with the arguments that it was given.

    With a risk of `none` it needs only the owner's own turn. A `low` risk stays on the machine, a `medium` one can
    send something out, and a `high` one is never granted.
    """

    action: str
    shown: str  # The owner is shown this text in the order.
    risk: Risk
    facts: Mapping[str, str] = {}  # A grant can name these.
    privileges: tuple[str, ...] = ()  # A grant must name these facts.
    destination: tuple[str, ...] | None = None  # These facts say where it sends. None means that any of them may.

    @property
    def narrowest_grant(self) -> Want | None:
        """Return the narrowest grant that is still of use for other arguments, if this risk can be granted."""
        if self.risk not in ("low", "medium"):
            return None
        names = self.privileges + (self.destination or ())
        return Want(self.action, {name: self.facts[name] for name in names})


def covers(want: Want, effect: ActionEffect, tainted: bool) -> bool:
    """Return whether a grant of `want` allows this effect.

    In a tainted turn, the grant of an action that can send something out must also name where it sends.
    """
    if want.action != effect.action or effect.risk == "high":
        return False

    required_names = set(effect.privileges)
    if tainted and effect.risk == "medium":
        required_names.update(effect.facts if effect.destination is None else effect.destination)
    if not required_names.issubset(want.where):
        return False
    return all(effect.facts.get(name) == value for name, value in want.where.items())


def allowed_by(
    effect: ActionEffect, principal: str, audience: Audience, tainted: bool, granted: Mapping[int, Iterable[Want]]
) -> int | None:
    """Return the seq of the grant or job that allows the effect, 0 if it needs none, or None if the owner is asked.

    No grant reaches a turn that has drawn on private or local-only memory.
    """
    if effect.risk == "none" and principal == "owner" and not tainted:
        return 0
    if audience != "owner":
        return None
    for seq, wants in granted.items():
        if any(covers(want, effect, tainted) for want in wants):
            return seq
    return None


def is_duplicate(order: e.Order, waiting: e.Order) -> bool:
    """Return whether the owner would be asked the same thing twice."""
    return (
        order.shown == waiting.shown
        and order.origin.principal == waiting.origin.principal
        and order.origin.contract == waiting.origin.contract
    )


def is_repeat(order: e.Order, earlier: e.Order, relative_arguments: Iterable[str]) -> bool:
    """Return whether the order asks for the same as one that its turn raised before a restart.

    The `relative_arguments` are not compared. "In an hour" is another time after the restart, but the same request.
    """
    if order.action != earlier.action or order.origin.principal != earlier.origin.principal:
        return False
    blanks = dict.fromkeys(relative_arguments, "")
    arguments: dict[str, object] = json.decode(order.arguments)
    earlier_arguments: dict[str, object] = json.decode(earlier.arguments)
    return (arguments | blanks) == (earlier_arguments | blanks)


def has_foreign_text(entry: Entry) -> bool:
    """Return whether the entry holds text that neither the owner nor the agent wrote, and so taints a turn."""
    which_entries = kinds.of(entry).others
    if which_entries != "some":
        return which_entries == "all"

    body = entry.body
    match body:
        case None:
            return False
        case e.Message(source=e.Source() as source):
            # A job's text is the owner's, but a webhook's body and an action's output come from outside.
            return source.kind != "job"
        case e.Message():
            # A voice note is the sender's own word. Any other file, like a quote, can be anyone's.
            has_document = any(file.kind != "voice" for file in body.files)
            return entry.actor != "owner" or bool(body.quotes) or has_document
        case e.ToolResult():
            return body.outside
        case e.Reply():
            return is_room(entry.audience)  # It can repeat what a guest said.
        case _:
            return True  # A kind that has no rule here is not trusted.
