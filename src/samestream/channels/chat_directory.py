"""This module knows the owner's account in each chat app, and the chats that the persona has been spoken to in."""

import hmac
import re
import secrets
import time
from typing import NamedTuple

from msgspec.structs import replace

from samestream.agent.live_visit import LiveVisit
from samestream.agent.settings import Settings
from samestream.core.entries import Chat, EntryDraft, Pairing, Position
from samestream.core.identity.pairing_codes import PAIRING_CODE_SECONDS
from samestream.home.channel_config import ChannelConfig
from samestream.ledger.store import Ledger
from samestream.resident.channels.chats import Chats

# The alphabet leaves out the characters that are easily mistaken for one another.
CODE_ALPHABET = "ABCDEFGHJKMNPQRSTUVWXYZ23456789"
CODE_CHARS = 12
CODE_GROUP_CHARS = 4
# Only this much of a message is searched for a code.
MAX_TYPED_CODE_CHARS = 100


class PendingCode(NamedTuple):
    """This holds a pairing code that has been given out and not yet used."""

    code: str
    expires_at: float


class NumberedChat(NamedTuple):
    """This holds a chat with its number, which is 0 if the chat is not yet on the ledger."""

    seq: int
    chat: Chat


class ChatDirectory:
    """This knows from the config and the ledger who the owner is, which chats exist, and how far each app was read.

    A `channel` here is the name of a chat app, and an `address` is the service's id for a chat.
    """

    def __init__(self, chats: Chats, ledger: Ledger, main: LiveVisit, settings: Settings) -> None:
        self.chats = chats
        self._main = main
        self._settings = settings
        self._paired_owners: dict[str, str] = {}
        for entry in ledger.all_of_kind(Pairing):
            if isinstance(entry.body, Pairing):
                self._paired_owners[entry.body.channel] = entry.body.user
        # The history of each channel has been dealt with up to this position.
        self.positions = (ledger.latest_body(Position) or Position({})).reached
        self._pending_codes: dict[str, PendingCode] = {}

    def owner(self, channel: str) -> str | None:
        """Return the id of the owner's account. One that the config names goes before one that was paired."""
        configured_owner = self._config_of(channel).owner
        if configured_owner is None:
            return self._paired_owners.get(channel)
        return str(configured_owner)

    def make_pairing_code(self, channel: str) -> str:
        """Make a pairing code in place of any earlier one, and return it with hyphens for easy reading."""
        code = "".join(secrets.choice(CODE_ALPHABET) for _ in range(CODE_CHARS))
        self._pending_codes[channel] = PendingCode(code, time.time() + PAIRING_CODE_SECONDS)
        groups = [code[start : start + CODE_GROUP_CHARS] for start in range(0, CODE_CHARS, CODE_GROUP_CHARS)]
        return "-".join(groups)

    def try_pairing(self, channel: str, user: str, text: str) -> bool:
        """If the text is the pairing code, make that user the owner and use the code up. Return whether it was."""
        pending = self._pending_codes.get(channel)
        if pending is None or time.time() >= pending.expires_at:
            return False
        # Telegram's links put /start before the code.
        typed_code = re.sub(r"^/\w+|[\s-]", "", text[:MAX_TYPED_CODE_CHARS]).upper()
        if not hmac.compare_digest(typed_code.encode(), pending.code.encode()):
            return False
        self._main.append(EntryDraft(Pairing(channel, user), "owner"))
        self._paired_owners[channel] = user
        del self._pending_codes[channel]
        return True

    def find_chat(self, channel: str, address: str) -> NumberedChat:
        """Return the chat that has or once had that address, or else a new one that is not yet recorded."""
        for seq, chat in self.chats.items():
            if chat.channel == channel and address in chat.addresses:
                return NumberedChat(seq, chat)
        return NumberedChat(0, Chat(channel, (address,)))

    def move_chat(self, seq: int, chat: Chat, address: str) -> None:
        """Record that the service has given the chat a new address."""
        if address not in chat.addresses:
            self.chats.record(seq, replace(chat, addresses=(*chat.addresses, address)))

    def admitted_groups(self, channel: str) -> list[str]:
        """Return the addresses of the groups that the config lets the persona take part in, each once."""
        config = self._config_of(channel)
        addresses = [str(group) for group in config.groups + config.own_groups]
        return list(dict.fromkeys(addresses))

    def is_admitted(self, chat: Chat) -> bool:
        """Return whether the config lists the chat as a group, under any of its addresses."""
        return any(address in chat.addresses for address in self.admitted_groups(chat.channel))

    def is_declared_own(self, chat: Chat) -> bool:
        """Return whether the config lists the chat among the groups that the owner has to themselves."""
        return any(str(group) in chat.addresses for group in self._config_of(chat.channel).own_groups)

    def advance_position(self, channel: str, position: int) -> None:
        """Record that the channel's history has been dealt with up to there. The position never moves back."""
        if position <= self.positions.get(channel, 0):
            return
        positions = self.positions | {channel: position}
        self._main.append(EntryDraft(Position(positions)))
        self.positions = positions

    def _config_of(self, channel: str) -> ChannelConfig:
        """Return the app's config. An app that has just left the config gets an owner id that no account has."""
        return self._settings.config.channels.configured.get(channel) or ChannelConfig(owner=0)
