"""What becomes of a thing that is said in a chat app. Speakers are told apart by their ids alone."""

import hashlib
import re
from collections.abc import Iterable, Sequence
from itertools import accumulate
from typing import Literal, TypeAlias

from msgspec import Struct

from samestream.core.entries import Entry, FileProblem, Message, Quote
from samestream.core.limits import FILES

Fate: TypeAlias = Literal["ignore", "unadmitted", "overhear", "command", "not_here", "answer"]

OVERHEARD, LONGEST_QUOTE = 20, 1000  # the lines of a room's talk that go with a message; characters of each
GUEST_TURNS = ((60, 5), (3600, 40))  # in so many seconds, at most so many for one guest
ROOM_TURNS = ((3600, 120), (86_400, 500))  # and for all the guests of a room
GUEST_BYTES, GUEST_SECONDS = 100_000_000, 20  # of files, for a room's guests in a day; to open one message's
_COMMAND = re.compile(r"/[A-Za-z]+(\s|$)")


class RemoteFile(Struct, frozen=True):
    """A file that came with a message, and is still at the service."""

    name: str
    ref: str  # for fetching it. Empty for a thing that is no file, such as a poll
    size: int = 0  # as the service says, if it does
    voice: bool = False  # a voice note that the sender has just spoken


class ChatMessage(Struct, frozen=True):
    chat: str
    direct: bool
    id: str
    at: float  # seconds since 1970, by the service's clock
    sender: str
    name: str = ""
    text: str = ""  # the sender's own words
    quotes: tuple[Quote, ...] = ()
    thread: str = ""
    implied: float = 0  # the time of the `replied` quote, if that only begins the thread and nobody chose to quote it
    addressed: bool = False  # in a group, it names the persona or answers it
    bot: bool = False
    files: tuple[RemoteFile, ...] = ()
    position: int = 0  # where the service's history has it, if that is how downtime is made up for
    joined: bool = False  # nothing was said: the sender has come into the group
    raw: str | None = None  # the service's own text, where parts are looked up and may read otherwise the next time
    first_at: int = 0  # when it was sent, edits aside, where another bot's messages can have the same ids
    moved_to: str = ""  # nothing was said: the chat has a new id

    @property
    def speaker(self) -> str:
        return speaker(self.name, self.sender)

    @property
    def edited(self) -> bool:
        return any(quote.how == "edited" for quote in self.quotes)


def post(channel: str, heard: ChatMessage) -> str:
    """The name of a message in a chat app, through all its edits. It is stored, so its form must not change."""
    return f"{channel}/{heard.chat}/{heard.id}" + (f"@{heard.first_at}" if heard.first_at else "")


def posts(entries: Iterable[Entry]) -> tuple[str, ...]:
    """Of those messages, whose keys begin with them, and of what was overheard with them."""
    messages = [entry.body for entry in entries if isinstance(entry.body, Message) and entry.body.via]
    own = ["/".join(each.key.split("/")[:3]) for each in messages]
    return tuple(dict.fromkeys(own + [quote.post for each in messages for quote in each.quotes if quote.post]))


def version(heard: ChatMessage) -> str:
    words = [heard.text, *(quote.text for quote in heard.quotes if quote.how in ("quoted", "forwarded"))]
    return hashlib.sha256(("\0".join(words) if heard.raw is None else heard.raw).encode()).hexdigest()[:16]


def speaker(name: str, id_: str) -> str:
    return f"{name[:64]} (id {id_})"


def latest(overheard: Sequence[Quote]) -> list[Quote]:
    """As many as leave room for the message in the smallest window."""
    sizes = accumulate(len(quote.speaker) + len(quote.text) for quote in reversed(overheard))
    return list(overheard)[len(overheard) - sum(size <= LONGEST_QUOTE * 1.5 for size in sizes) :]


def fate(heard: ChatMessage, owner: str | None, admitted: bool, own: bool) -> Fate:
    """`own`: a group that the owner has declared theirs, and that nobody else has been seen in."""
    owners, is_command = heard.sender == owner and not heard.bot, bool(_COMMAND.match(heard.text))
    if not (heard.text or heard.quotes or heard.files) or (is_command and heard.edited):
        return "ignore"
    if heard.direct:
        return "ignore" if not owners else "command" if is_command else "answer"
    if not admitted:
        return "unadmitted" if owners and heard.addressed else "ignore"
    if is_command:
        return "not_here" if owners and (heard.addressed or own) else "ignore"
    return "answer" if (own or heard.addressed) and not heard.bot else "overhear"


def objection(file: RemoteFile, before: int, room: int) -> FileProblem | None:
    """Why it is not fetched. `room` is in bytes."""
    return "unknown" if not file.ref else "too_many" if before >= FILES else "too_large" if file.size > room else None


def within_rate(times: Sequence[float], now: float, limits: Sequence[tuple[int, int]]) -> bool:
    return all(sum(now - at < span for at in times) < most for span, most in limits)
