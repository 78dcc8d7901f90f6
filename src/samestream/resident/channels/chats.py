"""The conversations in chat apps. Each is a line that outlives the resident."""

from samestream.agent.ledger_writer import Stream
from samestream.core.entries import Chat, Draft


class Chats(dict[int, Chat]):
    """As they now stand, by the number of the first entry about each."""

    def __init__(self, stream: Stream) -> None:
        self._stream = stream
        for entry in stream.ledger.every(Chat):
            if isinstance(entry.body, Chat):
                self[entry.cites[0] if entry.cites else entry.seq] = entry.body

    def record(self, seq: int, chat: Chat) -> int:
        """`seq` is 0 for a new one. Gives its number."""
        if self.get(seq) != chat:
            entry = self._stream.main.append(Draft(chat, cites=(seq,) if seq else ()))[0]
            self[seq := seq or entry.seq] = chat
        return seq
