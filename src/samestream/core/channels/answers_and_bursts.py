"""This module decides whether a message in a chat app is answered, overheard or ignored, and how long a burst lasts.

Speakers are told apart by their ids alone, since anyone can take any name.
"""

import re
from typing import Literal, TypeAlias

from samestream.core.channels.chat_message import ChatMessage

# With "unadmitted" the owner is told that the group is not admitted, and with "not_here" that commands do not work in
# a group. With "overhear" the line is kept, to go with the next message that addresses the persona.
Fate: TypeAlias = Literal["ignore", "unadmitted", "overhear", "command", "not_here", "answer"]
_COMMAND = re.compile(r"/[A-Za-z]+(\s|$)")

# A turn waits this long before it begins, so that a few short messages get one answer.
BURST_SECONDS = 0.7


def fate_of(message: ChatMessage, owner: str | None, admitted: bool, own: bool) -> Fate:
    """Decide what becomes of a message. `owner` is the owner's id in that app, if it is known.

    `admitted` says that the persona takes part in this group. `own` says that the owner has declared the group theirs,
    and that nobody else has been seen in it.
    """
    is_from_owner = message.sender == owner and not message.bot
    is_command = bool(_COMMAND.match(message.text))

    if not (message.text or message.quotes or message.files):
        return "ignore"
    if is_command and message.edited:
        return "ignore"  # An edit must not run a command again.

    if message.direct:
        if not is_from_owner:
            return "ignore"
        return "command" if is_command else "answer"

    if not admitted:
        return "unadmitted" if is_from_owner and message.addressed else "ignore"

    is_for_persona = own or message.addressed
    if is_command:
        return "not_here" if is_from_owner and is_for_persona else "ignore"
    return "answer" if is_for_persona and not message.bot else "overhear"


def may_be_own_group(message: ChatMessage, owner: str, *, declared: bool, intruded: bool) -> bool:
    """Return whether a message's group can count as the owner's own, if the service too finds nobody else in it.

    `declared` says that `own_groups` lists the group, and `intruded` that someone else has been seen in it since.
    """
    return declared and not intruded and message.sender == owner
