"""The rule for which of the owner's retractions happen at once, and which wait for their approval.

A model says what the owner meant, and text from outside can mislead it. So only what is small and narrows happens at
once. What destroys or widens is shown to the owner first.
"""

from typing import Literal, NamedTuple, TypeAlias

from samestream.core.entries import Retraction

MAX_MESSAGES_AT_ONCE = 12  # Replies count too, so this is six exchanges.
MAX_LINES_AT_ONCE = 10
MAX_RETRACTIONS_AT_ONCE = 3  # Otherwise many small ones could add up to a wide one in a single turn.

WaitReason: TypeAlias = Literal["destroys", "widens", "exposed", "wide", "by_hand", "not_last"]


class Extent(NamedTuple):
    """How much a retraction takes besides its own turn, as far as the visit that asks may know."""

    messages: int = 0
    lines: int = 0  # These are lines of notes and persona files.
    ends_work: bool = False  # It would end a job or a grant, which no undo brings back.
    takes_hand_written: bool = False  # It would take a line that the owner wrote themselves.


class Circumstances(NamedTuple):
    """What is known of the turn that asks."""

    is_exposed: bool  # Text from outside has entered it.
    may_change_all: bool  # Its contract reaches all memory, and lets it change that.
    earlier_retractions: int


def has_missed(retraction: Retraction, extent: Extent, turn: Circumstances) -> bool:
    """Return whether a retraction chooses only by words, and those match nothing outside its own turn.

    An erase also takes what is forgotten, and a narrow visit cannot see all. The owner is shown the plan of those.
    """
    is_by_words = bool(retraction.words) and not (retraction.chosen or retraction.notes)
    is_all_counted = turn.may_change_all and retraction.how != "erase"
    return is_by_words and is_all_counted and not (extent.messages or extent.lines)


def reason_to_wait(retraction: Retraction, extent: Extent, turn: Circumstances) -> WaitReason | None:
    """Return why the retraction needs the owner's approval, or None if it happens at once."""
    if retraction.how == "erase":
        return "destroys"
    if retraction.how == "on_record":
        return "widens"
    is_about_own_turn = not (retraction.chosen or retraction.words or retraction.notes)
    if retraction.how == "private" and is_about_own_turn:
        return None  # Nothing is lost by it, and the owner's file or quotation is often the very thing to keep private.
    if turn.is_exposed:
        return "exposed"
    if retraction.how == "off_record":
        return None

    # Words and notes can match what the visit cannot see. Whether they do must not show in the answer.
    may_reach_too_far = bool(retraction.words or retraction.notes) and not turn.may_change_all
    is_large = extent.messages > MAX_MESSAGES_AT_ONCE or extent.lines > MAX_LINES_AT_ONCE
    is_one_too_many = turn.earlier_retractions >= MAX_RETRACTIONS_AT_ONCE
    is_lasting = extent.ends_work and retraction.how == "forget"
    if may_reach_too_far or is_large or is_one_too_many or is_lasting:
        return "wide"
    # Without words, what is made private is just what the owner has named, and its lines are only moved.
    if extent.takes_hand_written and (retraction.how == "forget" or retraction.words):
        return "by_hand"
    return None
