"""The conversations in chat apps. Each is a line that outlives the resident."""

from samestream.agent.ledger_writer import LedgerWriter
from samestream.core.entries import Chat, EntryDraft


class Chats(dict[int, Chat]):
    """As they now stand, by the number of the first entry about each."""

    def __init__(self, writer: LedgerWriter) -> None:
        self._writer = writer
        for entry in writer.ledger.every(Chat):
            if isinstance(entry.body, Chat):
                self[entry.cites[0] if entry.cites else entry.seq] = entry.body

    def record(self, seq: int, chat: Chat) -> int:
        """`seq` is 0 for a new one. Gives its number."""
        if self.get(seq) != chat:
            entry = self._writer.main.append(EntryDraft(chat, cites=(seq,) if seq else ()))[0]
            self[seq := seq or entry.seq] = chat
        return seq
