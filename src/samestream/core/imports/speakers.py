"""This module decides whose words an imported message holds.

Only a message whose speaker is exactly "owner" counts as the owner's word, and so as evidence for a note.
"""

import re
from collections.abc import Collection, Mapping

OWNER = "owner"

# The other programs mark like this what they insert into a user's message, such as a quote, a file or a notice.
INSERTION_MARK = re.compile(r"^\[|^System: |\(untrusted|⟦openclaw:ctx⟧|<<<", re.MULTILINE)
MAX_SENDER_CHARS = 100


def is_owner(channel: str, sender: str, allowed: Mapping[str, Collection[str]]) -> bool:
    """Return whether the sender in a direct chat is the one account that the other program let in on that channel."""
    if not sender:
        return False
    return set(allowed.get(channel, ())) == {sender}


def speaker_of(text: str, *, sender: object, from_owner: bool, in_group: bool) -> str:
    """Return the speaker of what another agent stored in the user's role.

    Another sender's name always gets a suffix, so that nobody becomes the owner by calling themselves "owner".
    """
    name = " ".join(str(sender or "someone").split())[:MAX_SENDER_CHARS]
    if in_group:
        return f"{name} (group)"
    if not from_owner:
        return f"{name} (guest)"
    if INSERTION_MARK.search(text):
        return "owner (with others' text)"
    return OWNER
