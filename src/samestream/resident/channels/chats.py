"""This module keeps the conversations in chat apps. Each acts as a line that outlives the resident."""

from samestream.agent.live_visit import LiveVisit
from samestream.agent.settings import Settings
from samestream.core.entries import Chat, EntryDraft
from samestream.ledger.store import Ledger
from samestream.work.actions import send


class Chats(dict[int, Chat]):
    """This maps each chat's number, which is the seq of the first entry about it, to its latest state."""

    def __init__(self, main: LiveVisit, ledger: Ledger, settings: Settings) -> None:
        self._main = main
        self._settings = settings
        for entry in ledger.all_of_kind(Chat):
            if isinstance(entry.body, Chat):
                first_seq = entry.cites[0] if entry.cites else entry.seq
                self[first_seq] = entry.body

    def record(self, seq: int, chat: Chat) -> int:
        """Store a chat if it has changed, and return its number. `seq` is 0 for a new one."""
        if self.get(seq) != chat:
            entry = self._main.append(EntryDraft(chat, cites=(seq,) if seq else ()))[0]
            seq = seq or entry.seq
            self[seq] = chat
        return seq

    def reachable(self) -> dict[int, Chat]:
        """Return the chats whose app is still in the config."""
        configured = self._settings.config.channels.configured
        return {seq: chat for seq, chat in self.items() if chat.channel in configured}

    def owners_chat(self, channel: str = "", preferred: int = 0) -> int:
        """Return a direct chat in which the owner can be reached, or 0 if there is none."""
        return send.find_owner_chat(self.reachable(), channel, preferred)
