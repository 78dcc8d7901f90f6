"""Whose account is the owner's on each service, and the chats that the persona has been spoken to in."""

import hmac
import re
import secrets
import time

from msgspec.structs import replace

from samestream.core.entries import Chat, Entry, EntryDraft, Pairing, Position
from samestream.home.chat_apps import ChannelConfig
from samestream.resident.identity.devices import CODE_SECONDS
from samestream.resident.resident import Resident

LETTERS = "ABCDEFGHJKMNPQRSTUVWXYZ23456789"


class ChatDirectory:
    def __init__(self, resident: Resident) -> None:
        self._resident, self.chats = resident, resident.chats
        paired = [entry.body for entry in resident.ledger.every(Pairing)]
        self._owners = {each.channel: each.user for each in paired if isinstance(each, Pairing)}
        self.fleeting: dict[int, Entry] = {}  # unsent replies of `instant` visits, which a close may erase first
        self.reached = (resident.ledger.latest_body(Position) or Position({})).reached
        self._codes: dict[str, tuple[str, float]] = {}

    def config(self, channel: str) -> ChannelConfig:
        """One that has just left the config has no owner."""
        return self._resident.config.channels.configured.get(channel) or ChannelConfig(owner=0)

    def owner(self, channel: str) -> str | None:
        named = self.config(channel).owner
        return self._owners.get(channel) if named is None else str(named)

    def new_code(self, channel: str) -> str:
        code = "".join(secrets.choice(LETTERS) for _ in range(12))
        self._codes[channel] = code, time.time() + CODE_SECONDS
        return "-".join(code[at : at + 4] for at in range(0, 12, 4))

    def pair(self, channel: str, user: str, text: str) -> bool:
        """Whether the text is the code, which is then used up. Telegram's links put /start before it."""
        code, ends = self._codes.get(channel, ("", 0))
        given = re.sub(r"^/\w+|[\s-]", "", text[:100]).upper()
        if time.time() >= ends or not hmac.compare_digest(given.encode(), code.encode()):
            return False
        self._resident.writer.main.append(EntryDraft(Pairing(channel, user), "owner"))
        self._owners[channel] = user
        del self._codes[channel]
        return True

    def find(self, channel: str, address: str) -> tuple[int, Chat]:
        """Its number is 0 if it is not yet on the ledger."""
        known = (
            (seq, chat) for seq, chat in self.chats.items() if chat.channel == channel and address in chat.addresses
        )
        return next(known, (0, Chat(channel, (address,))))

    def is_declared(self, chat: Chat) -> bool:
        """Whether the config now calls it the owner's own."""
        return not {*map(str, self.config(chat.channel).own_groups)}.isdisjoint(chat.addresses)

    def groups(self, channel: str) -> list[str]:
        config = self.config(channel)
        return [*dict.fromkeys(map(str, (*config.groups, *config.own_groups)))]

    def advance(self, channel: str, position: int) -> None:
        if position > self.reached.get(channel, 0):
            self._resident.writer.main.append(EntryDraft(Position(reached := self.reached | {channel: position})))
            self.reached = reached

    def move(self, seq: int, chat: Chat, address: str) -> None:
        if address not in chat.addresses:
            self.chats.record(seq, replace(chat, addresses=(*chat.addresses, address)))
