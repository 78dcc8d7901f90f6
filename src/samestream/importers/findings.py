"""The one shape in which every reader gives what it has found."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, NamedTuple

from samestream.core import limits
from samestream.core.api.imports import ImportJob, ImportMessage
from samestream.core.imports import changes
from samestream.core.text import encodable, scrubbed
from samestream.home.secrets import looks_secret

NAMES = {
    "openclaw": "OpenClaw", "hermes": "Hermes", "nanobot": "nanobot", "kin": "kin", "dsh": "DSH", "chatgpt": "ChatGPT",
    "claude": "Claude", "workspace": "workspace",
}  # fmt: skip
SECRET = re.compile(r"(?i)(key|token|secret|pass(w(or)?d|phrase)|authorization|credentials?|cookie|_(pass|pwd|pat))$")
INLINE = re.compile(  # a secret within a command or an address
    r"(?i)(?:key|token|secret|password|bearer)[= :]+([^\s&]{8,})|://[^/\s:]*:([^/\s@]+)@|https?://\S*/([\w=+]{24,})"
)
QUOTING = re.compile(r"^\[|^System: |\(untrusted|⟦openclaw:ctx⟧|<<<", re.MULTILINE)  # how the programs mark insertions
PIECE = limits.MESSAGE_BYTES // 4  # characters that surely fit a message


class ConfigTable(NamedTuple):
    """Of config.toml, with the secrets that it names. A value that the source lacks is empty."""

    keys: dict[str, Any]
    secrets: dict[str, str]


@dataclass
class Findings:
    """`messages` is read once, and the rest is complete only after that."""

    source: str
    unpacked: bool = False  # from an archive, so it may point to nothing outside
    outside: list[str] = field(default_factory=list)  # the places beyond the source that were read
    messages: Iterable[ImportMessage] = ()
    files: dict[str, str] = field(default_factory=dict)  # by their paths in the home
    skills: dict[str, dict[str, tuple[bytes, int]]] = field(default_factory=dict)  # each file with its mode
    tables: dict[str, ConfigTable] = field(default_factory=dict)  # by names such as models.hermes
    jobs: list[ImportJob] = field(default_factory=list)
    left: defaultdict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))  # by the phrase for why
    allowed: defaultdict[str, set[str]] = field(default_factory=lambda: defaultdict(set))  # accounts, by channel
    owners: dict[str, set[str]] = field(default_factory=dict)  # the same, as this home's config has them
    env: dict[str, str] = field(default_factory=dict)
    hidden: set[str] = field(default_factory=set)  # all the secrets that were seen, whether they are carried or not
    size: int = 0  # of the files and skills

    def leave(self, why: str, *names: object) -> None:
        if names:
            self.left[why].update(map(str, names))

    def hide(self, settings: object, name: str = "") -> None:
        match settings:
            case dict():
                for key, value in settings.items():
                    self.hide(value, str(key))
            case list():
                for value in settings:
                    self.hide(value, name)
            case str() if SECRET.search(name) and looks_secret(value := settings.removeprefix("Bearer ").strip()):
                self.hidden |= set() if value.startswith("${") else {value}
            case str() if re.fullmatch(r"[\w+]+://\S+", settings):
                self.hide_inline(settings)

    def hide_inline(self, text: str) -> bool:
        """Whether it has any."""
        values = {value for match in INLINE.findall(text) for value in match if value}
        self.hidden |= set(filter(looks_secret, values))
        return bool(values) or self.scrub(text) != text

    def scrub(self, text: str) -> str:
        return scrubbed(text, self.hidden)

    def allow(self, channel: str, accounts: object) -> None:
        for each in re.split(r"[,\s]+", accounts) if isinstance(accounts, str) else _listed(accounts):
            self.allowed[channel] |= {str(each).rpartition(":")[2].partition("|")[0]} - {""}

    def is_owner(self, channel: str, sender: str) -> bool:
        return changes.is_owner(channel, sender, {**self.allowed, **self.owners})

    def said(self, id_: object, at: object, text: str, speaker: str = "") -> Iterator[ImportMessage]:
        """By the agent, unless a speaker is named. A text too long for one message makes several."""
        if not (text := self.scrub(encodable(text).replace("\0", "")).strip()):
            return
        if not (time := moment(at)):
            self.leave("undated", id_)
            return
        name, who = (encodable(self.scrub(str(x)))[-200:].replace("\0", "") for x in (id_, speaker))
        for start in range(0, len(text), PIECE):
            piece = text[start : start + PIECE]
            yield ImportMessage(name.strip() or "?", time, who or NAMES[self.source], piece, speaker == "owner")

    def heard(self, id_: object, at: object, text: str, who: object, own: bool, group: bool) -> Iterator[ImportMessage]:
        """What an agent with chat apps keeps in the user's role, which may be anyone's."""
        name = " ".join(str(who or "someone").split())[:100]
        mine = "owner (with others' text)" if QUOTING.search(text) else "owner"
        return self.said(id_, at, text, f"{name} (group)" if group else mine if own else f"{name} (guest)")


def text_of(content: object) -> str:
    """Of a message's content, without its pictures, thoughts and tool calls."""
    match content:
        case str():
            return content
        case {"type": "text", "text": str(text)} | {"content_type": "audio_transcription", "text": str(text)}:
            return text
    return "\n".join(filter(None, map(text_of, content))) if isinstance(content, list) else ""


def from_unix(number: float) -> datetime:
    """Of seconds or milliseconds."""
    return datetime.fromtimestamp(number / (1000 if number > 1e11 else 1), UTC)


def moment(given: object) -> datetime | None:
    """Of ISO 8601, or Unix time in seconds or milliseconds."""
    try:
        time = datetime.fromisoformat(given) if isinstance(given, str) else from_unix(float(str(given)))
    except (ValueError, OverflowError, OSError):
        return None
    return time if 1971 <= time.year < 3000 else None


def dig(data: Any, *keys: str) -> Any:
    """An empty table where there is nothing."""
    for key in keys:
        data = data.get(key) if isinstance(data, dict) else None
    return {} if data is None else data


def _listed(given: object) -> list[object]:
    return given if isinstance(given, list) else [given] if isinstance(given, int) else []
