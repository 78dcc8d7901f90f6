"""This module holds a chat app's message in the form that all apps share, and the names under which it is stored."""

import hashlib
from collections.abc import Iterable

from msgspec import Struct

from samestream.core.entries import Entry, FileProblem, Message, Quote
from samestream.core.media.file_limits import MAX_MESSAGE_FILES

MAX_SPEAKER_NAME_CHARS = 64
WORDS_DIGEST_CHARS = 16


class RemoteFile(Struct, frozen=True):
    """This file came with a message, and is still at the service."""

    name: str
    ref: str  # The service finds it by this. It is empty for a thing that is not a file, such as a poll.
    size: int = 0  # This is what the service says, if it does.
    voice: bool = False  # It is a voice note that the sender has just spoken.


class ChatMessage(Struct, frozen=True):
    """This is a message, or news about a chat, in the one form into which every chat app's events are turned."""

    chat: str
    direct: bool  # It is in a direct chat, and not in a group.
    id: str
    at: float  # This is in seconds since 1970, by the service's clock.
    sender: str
    name: str = ""
    text: str = ""  # These are the sender's own words. Anyone else's are among the quotes.
    quotes: tuple[Quote, ...] = ()
    thread: str = ""
    # This is the time of the `replied` quote, if that is only the start of the thread and nobody chose to quote it.
    implied: float = 0
    addressed: bool = False  # In a group, it names the persona or answers it.
    bot: bool = False
    files: tuple[RemoteFile, ...] = ()
    position: int = 0  # This is its place in the service's history, where that is read to make up for downtime.
    joined: bool = False  # Nothing was said: the sender has come into the group.
    # This is the service's own text, where parts of `text` are looked up and may read otherwise the next time.
    raw: str | None = None
    # This is when it was first sent, edits aside. It is set where another bot's messages can have the same ids.
    first_at: int = 0
    moved_to: str = ""  # Nothing was said: the chat has this new id.

    @property
    def speaker(self) -> str:
        return speaker_label(self.name, self.sender)

    @property
    def edited(self) -> bool:
        return any(quote.how == "edited" for quote in self.quotes)


def post_name(channel: str, message: ChatMessage) -> str:
    """Return the name that a message keeps through all its edits. It is stored, so its form must not change."""
    name = f"{channel}/{message.chat}/{message.id}"
    return f"{name}@{message.first_at}" if message.first_at else name


def post_names(entries: Iterable[Entry]) -> tuple[str, ...]:
    """Return the names of the entries that came from chat apps, and then of the lines that were overheard with them."""
    own_names = []
    overheard_names: list[str] = []
    for entry in entries:
        message = entry.body
        if isinstance(message, Message) and message.via:
            # The key of such a message begins with its name, which has three parts.
            own_names.append("/".join(message.key.split("/")[:3]))
            overheard_names.extend(quote.post for quote in message.quotes if quote.post)
    return tuple(dict.fromkeys(own_names + overheard_names))


def words_digest(message: ChatMessage) -> str:
    """Return a digest of a message's words, which tells an edit from the same message coming again."""
    if message.raw is not None:
        words = message.raw
    else:
        included = [quote.text for quote in message.quotes if quote.how in ("quoted", "forwarded")]
        words = "\0".join([message.text, *included])
    return hashlib.sha256(words.encode()).hexdigest()[:WORDS_DIGEST_CHARS]


def speaker_label(name: str, id_: str) -> str:
    """Return how a speaker is named to the model. The id is there because a name proves nothing."""
    return f"{name[:MAX_SPEAKER_NAME_CHARS]} (id {id_})"


def reason_not_to_fetch(file: RemoteFile, before: int, room: int) -> FileProblem | None:
    """Return why a file is not fetched, if `before` others precede it and there is `room` for so many more bytes."""
    if not file.ref:
        return "unknown"
    if before >= MAX_MESSAGE_FILES:
        return "too_many"
    if file.size > room:
        return "too_large"
    return None
