"""Whether an action may run without asking. Authority comes from who began the turn, never from text on the bench."""

import re
import shlex
from collections.abc import Iterable, Mapping
from typing import Literal, NamedTuple, TypeAlias

from msgspec import json

from samestream.core import entries as e
from samestream.core import kinds
from samestream.core.entries import Audience, Entry, Want
from samestream.core.trust.audiences import is_room

Risk: TypeAlias = Literal["none", "low", "medium", "high"]

ORDER_MS = 24 * 3_600_000  # for which an order can be answered, and once approved can begin
LONGEST_GRANT = 90 * 86_400  # seconds
MOST_WAITING = 20  # orders of one principal
DEEPEST = 8  # turns in a row that each come of the last one's action
# Printable, and yet drawn as nothing.
BLANK = re.compile("[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2800\u3164\ufe00-\ufe0e\uffa0\U000e0100-\U000e01ef]")


class ActionEffect(NamedTuple):
    """What an action would do with these arguments.

    With no risk it needs only the owner's own turn; a `low` one stays on the machine; a `medium` one can send something
    out; a `high` one is never granted.
    """

    action: str
    shown: str
    risk: Risk
    facts: Mapping[str, str] = {}  # that a grant can name
    privileges: tuple[str, ...] = ()  # the facts that it must name
    destination: tuple[str, ...] | None = None  # the facts that say where it sends. None: any of them may

    @property
    def lendable(self) -> Want | None:
        """The narrowest grant that is still of use for other arguments."""
        names = *self.privileges, *(self.destination or ())
        return Want(self.action, {name: self.facts[name] for name in names}) if self.risk in ("low", "medium") else None


def covers(want: Want, effect: ActionEffect, tainted: bool) -> bool:
    if want.action != effect.action or effect.risk == "high":
        return False
    needed = set(effect.privileges)
    if tainted and effect.risk == "medium":
        needed.update(effect.facts if effect.destination is None else effect.destination)
    return needed <= want.where.keys() and all(effect.facts.get(name) == value for name, value in want.where.items())


def allowed_by(
    effect: ActionEffect, principal: str, audience: Audience, tainted: bool, granted: Mapping[int, Iterable[Want]]
) -> int | None:
    """The grant or job that allows it, 0 if it needs none, and None if it needs an order.

    No grant reaches a turn that has drawn on private or local-only memory.
    """
    if effect.risk == "none" and principal == "owner" and not tainted:
        return 0
    allowing = (seq for seq, wants in granted.items() if any(covers(want, effect, tainted) for want in wants))
    return next(allowing, None) if audience == "owner" else None


def is_twin(order: e.Order, waiting: e.Order) -> bool:
    """Whether the owner would be asked the same thing twice."""
    a, b = order.origin, waiting.origin
    return (order.shown, a.principal, a.contract) == (waiting.shown, b.principal, b.contract)


def is_repeat(order: e.Order, earlier: e.Order) -> bool:
    """Of what the same turn raised before a restart. "In an hour" is another time by then, and still the same."""

    def gist(each: e.Order) -> object:
        given = json.decode(each.arguments)
        return each.action, each.origin.principal, given | {"at": ""} if each.action == "schedule" else given

    return gist(order) == gist(earlier)


def is_others(entry: Entry) -> bool:
    """Whether it holds text that neither the owner nor the agent wrote."""
    others = kinds.of(entry).others
    if others != "some":
        return others == "all"
    body = entry.body
    match body:
        case None:
            return False
        case e.Message(source=e.Source() as source):
            return source.kind != "job"
        case e.Message():
            return entry.actor != "owner" or bool(body.quotes) or any(file.kind != "voice" for file in body.files)
        case e.ToolResult():
            return body.outside
        case e.Reply():
            return is_room(entry.audience)
        case _:
            return True  # A kind that has no rule here is not trusted.


def visible(text: str) -> str:
    """Nothing in an order can hide, or reorder what is around it."""
    shown = ((c.isprintable() and not BLANK.match(c)) or c in "\n\u3000" for c in text)
    return "".join(c if plain else c.encode("unicode_escape").decode() for c, plain in zip(text, shown, strict=True))


def named(want: Want) -> str:
    return visible(" ".join([want.action, *(f"{name}={shlex.quote(value)}" for name, value in want.where.items())]))


def parsed(text: str) -> Want | None:
    """The reverse of `named`."""
    try:
        action, *pairs = shlex.split(text[:4000])
        return Want(action, dict(pair.split("=", 1) for pair in pairs))
    except ValueError:
        return None
