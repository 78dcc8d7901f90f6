"""This module decides what runs with neither a grant nor an approval.

The question is what an action can do, and who began the turn. What is on the bench plays no part, so no sleep or drop
can widen what leaves the machine.
"""

from typing import Literal, NamedTuple, TypeAlias, assert_never

from samestream.core.entries import Audience, Unasked
from samestream.core.work.given_addresses import AddressSource
from samestream.core.work.grant_rules import ActionEffect, Routine

# A site learns something from which of its links are followed, so this is all that one turn follows unasked.
# The background tasks of one request together count as one more turn.
MAX_UNASKED_LINKS = 8
# A slow action's result begins another turn. Such turns stop here, so that they cannot keep one another going.
MAX_UNASKED_IN_CHAIN = 100

Asker: TypeAlias = Literal[
    "owner",
    "approved_job",  # The owner set this job by a command, or approved it.
    "job",  # The agent set this job unasked, perhaps because planted text told it to.
    "other",  # It is a webhook, a coding agent or the resident itself.
]

ROUTINES_BY_ASKER: dict[Asker, tuple[Routine, ...]] = {
    "owner": ("command", "reminder", "search", "fetch", "look"),
    "approved_job": ("command", "search", "fetch", "look"),
    "job": ("command", "look"),
    "other": (),
}


class TurnFacts(NamedTuple):
    """This is what the rules know of the turn that asks. The defaults allow nothing."""

    asker: Asker = "other"
    audience: Audience = "owner"
    is_exposed: bool = True  # A page, a file or a guest's text has entered this very turn.
    address_source: AddressSource = "composed"  # This is where the effect's address comes from, if it has one.
    follows_a_result: bool = False  # The result of an earlier turn's action began it.
    # These have run unasked in the turn, and in the turns from whose results it follows.
    # For a background task, they are those of all the tasks of its request.
    done_unasked: tuple[Unasked, ...] = ()


def runs_unasked(effect: ActionEffect, turn: TurnFacts) -> Unasked | None:
    """Return what the effect counts as if it needs no leave, or None if it needs a grant or the owner's approval."""
    if effect.risk == "high" or effect.privileges:
        return None
    if turn.follows_a_result and len(turn.done_unasked) >= MAX_UNASKED_IN_CHAIN:
        return None
    if effect.routine is None:
        is_owners_wish = effect.risk == "none" and turn.asker == "owner" and not turn.is_exposed
        return "routine" if is_owners_wish else None
    if effect.routine not in ROUTINES_BY_ASKER[turn.asker]:
        return None

    may_send_out = turn.audience == "owner"
    match effect.routine:
        case "command" | "reminder" | "look":
            return "routine" if effect.risk in ("none", "low") else None
        case "search":
            return "routine" if may_send_out else None
        case "fetch":
            return _fetch_unasked(turn) if may_send_out else None
        case _:
            assert_never(effect.routine)


def gives_links(effect: ActionEffect, turn: TurnFacts) -> bool:
    """Return whether the addresses in the effect's result will count as given.

    A page at an address that the model composed gives none. It could repeat that address's words in any disguise.
    """
    if effect.routine == "look":
        return effect.shows_given_page
    return effect.routine == "search" or (effect.routine == "fetch" and turn.address_source != "composed")


def _fetch_unasked(turn: TurnFacts) -> Unasked | None:
    if turn.address_source == "asked_for":
        return "routine"
    if turn.address_source == "given" and turn.done_unasked.count("link") < MAX_UNASKED_LINKS:
        return "link"
    return None
