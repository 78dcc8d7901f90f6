"""This module decides what becomes of a message in a chat app: whether it is answered, overheard or ignored.

Speakers are told apart by their ids alone, since anyone can take any name.
"""

import hashlib
import re
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple, TypeAlias

from msgspec import Struct

from samestream.core.entries import Entry, FileProblem, Message, Quote
from samestream.core.limits import MAX_MESSAGE_FILES

# With "unadmitted" the owner is told that the group is not admitted, and with "not_here" that commands do not work in
# a group. With "overhear" the line is kept, to go with the next message that addresses the persona.
Fate: TypeAlias = Literal["ignore", "unadmitted", "overhear", "command", "not_here", "answer"]


class RateLimit(NamedTuple):
    """Within any span of this many seconds there may be at most this many turns."""

    seconds: int
    turns: int


MAX_OVERHEARD_LINES = 20  # At most this many lines of a room's talk go with a message.
MAX_QUOTE_CHARS = 1000  # Each of those lines is cut to this length.
MAX_OVERHEARD_CHARS = 1500  # Together they must leave room for the message in the smallest window.
MAX_SPEAKER_NAME_CHARS = 64

# The first limits hold for each guest, and the second for all the guests of a room together.
GUEST_RATE_LIMITS = (RateLimit(seconds=60, turns=5), RateLimit(seconds=3600, turns=40))
ROOM_RATE_LIMITS = (RateLimit(seconds=3600, turns=120), RateLimit(seconds=86_400, turns=500))

GUEST_BYTES_PER_DAY = 100_000_000  # This much of their files is fetched for a room's guests in a day.
GUEST_FILES_TIMEOUT_SECONDS = 20  # Fetching and opening the files of one guest's message may take this long.

WORDS_DIGEST_CHARS = 16
_COMMAND = re.compile(r"/[A-Za-z]+(\s|$)")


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


def latest_overheard(overheard: Sequence[Quote]) -> list[Quote]:
    """Return as many of the latest overheard lines as may go with a message, oldest first."""
    newest_first = []
    total_chars = 0
    for quote in reversed(overheard):
        total_chars += len(quote.speaker) + len(quote.text)
        if total_chars > MAX_OVERHEARD_CHARS:
            break
        newest_first.append(quote)
    return newest_first[::-1]


def reason_not_to_fetch(file: RemoteFile, before: int, room: int) -> FileProblem | None:
    """Return why a file is not fetched, if `before` others precede it and there is `room` for so many more bytes."""
    if not file.ref:
        return "unknown"
    if before >= MAX_MESSAGE_FILES:
        return "too_many"
    if file.size > room:
        return "too_large"
    return None


def is_within_rate(times: Sequence[float], now: float, limits: Sequence[tuple[int, int]]) -> bool:
    """Return whether one more turn is allowed after turns at those times. Each limit has the shape of a `RateLimit`."""
    for seconds, max_turns in limits:
        recent = [at for at in times if now - at < seconds]
        if len(recent) >= max_turns:
            return False
    return True
