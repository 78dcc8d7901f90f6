"""This module decides whether an action may run without asking the owner, and holds the limits on grants.

Authority comes from who began the turn, and never from text on the bench. Text there can only take authority away: a
turn is *tainted* while the bench holds what `untrusted_text` finds.
"""

from collections.abc import Iterable, Mapping
from typing import Literal, NamedTuple, TypeAlias

from samestream.core.entries import Audience, Want
from samestream.core.timestamps import DAY_MS

Risk: TypeAlias = Literal["none", "low", "medium", "high"]

MAX_GRANT_SECONDS = 90 * DAY_MS // 1000
MAX_GRANTS = 200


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
    quoted: tuple[int, ...] = ()  # `shown` repeats the text of these entries, so the order goes when they are erased.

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
