"""This module decides whether grants cover an action, and holds the limits on grants.

Planted text may be anywhere: in a page, a summary, a note or a file. So what a grant lets out never depends on what a
model has read. A grant for an action that can send something out must always say where to.
"""

from collections.abc import Iterable, Mapping
from typing import Literal, NamedTuple, TypeAlias

from samestream.core.entries import Audience, Want
from samestream.core.timestamps import DAY_MS

Risk: TypeAlias = Literal["none", "low", "medium", "high"]
# These are the sorts of action that can do without a grant. `unasked_rules.py` says when they do.
Routine: TypeAlias = Literal["command", "reminder", "search", "fetch", "look"]

MAX_GRANT_SECONDS = 90 * DAY_MS // 1000
MAX_GRANTS = 200
LENT_BY_YES_SECONDS = 3600  # A plain yes grants for this long, where an order says that it does.

HOST = "host"  # This fact is a set. Its members are joined by commas.
ANY = "*"


class ActionEffect(NamedTuple):
    """This says what an action would do with the arguments that it was given.

    With a risk of `none` it needs only a turn of the owner's that is not exposed. A `low` risk stays on the machine, a
    `medium` one can send something out, and a `high` one is never granted.
    """

    action: str
    shown: str  # The owner is shown this text in the order.
    risk: Risk
    facts: Mapping[str, str] = {}  # A grant can name these.
    privileges: tuple[str, ...] = ()  # A grant must name these facts exactly.
    destination: tuple[str, ...] | None = None  # These facts say where it sends. None means that it is not known.
    # Where no destination is known, these facts hold the model's own words, and so could say where. None means all.
    free_facts: tuple[str, ...] | None = None
    routine: Routine | None = None
    address: str = ""  # A fetch asks for this address, spelt as the model wrote it.
    quoted: tuple[int, ...] = ()  # `shown` repeats the text of these entries, so the order goes when they are erased.
    yes_lends: bool = False  # It asks once for all its like, so a plain yes makes its narrowest grant.
    shows_given_page: bool = False  # It looks again at a page whose links count as given.

    @property
    def required_facts(self) -> tuple[str, ...]:
        """The facts that a grant must name."""
        if self.risk != "medium":
            return self.privileges
        if self.destination is not None:
            return self.privileges + self.destination
        return self.privileges + (tuple(self.facts) if self.free_facts is None else self.free_facts)

    @property
    def reaches_any_host(self) -> bool:
        return _has_hosts(self) and ANY in self.facts[HOST].split(",")

    @property
    def narrowest_grant(self) -> Want | None:
        """Return what an approval for a time grants, if anything. Only the owner's own words can grant a `*`."""
        if self.risk not in ("low", "medium"):
            return None
        where = {name: self.facts[name] for name in self.required_facts}
        if ANY in where.values() or self.reaches_any_host:
            return None
        return Want(self.action, where)


def granted_by(effect: ActionEffect, audience: Audience, granted: Mapping[int, Iterable[Want]]) -> tuple[int, ...]:
    """Return the seqs of the grants or jobs that together cover the effect, or nothing if they do not.

    Each of its hosts may be named by a different grant. No grant reaches a turn that has drawn on private or local-only
    memory.
    """
    if audience != "owner":
        return ()
    seqs = []
    for part in _one_for_each_host(effect):
        covering = [seq for seq, wants in granted.items() if any(_covers(want, part) for want in wants)]
        if not covering:
            return ()
        seqs.append(covering[0])
    return tuple(dict.fromkeys(seqs))


def _one_for_each_host(effect: ActionEffect) -> list[ActionEffect]:
    if not _has_hosts(effect):
        return [effect]
    return [effect._replace(facts={**effect.facts, HOST: host}) for host in effect.facts[HOST].split(",")]


def _has_hosts(effect: ActionEffect) -> bool:
    """Return whether the effect has a set of hosts. One of the owner's own actions may just use that name."""
    return HOST in (effect.destination or ())


def _covers(want: Want, effect: ActionEffect) -> bool:
    """Return whether a grant of `want` allows an effect that has at most one host."""
    if want.action != effect.action or effect.risk == "high":
        return False
    if not set(effect.required_facts).issubset(want.where):
        return False
    return all(_allows(name, value, effect) for name, value in want.where.items())


def _allows(name: str, granted_value: str, effect: ActionEffect) -> bool:
    """Return whether what a grant says of one fact holds for the effect."""
    is_host = name == HOST and _has_hosts(effect)
    if granted_value == ANY and name not in effect.privileges and (is_host or effect.destination is None):
        return True
    if is_host:
        return effect.facts[HOST] in granted_value.split(",")
    return effect.facts.get(name) == granted_value
