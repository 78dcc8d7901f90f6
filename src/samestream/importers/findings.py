"""This module holds `Findings`, the one shape in which every reader gives what it has found in a source."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeAlias

from samestream.core.api.imports import ImportJob, ImportMessage
from samestream.core.imports.speakers import is_owner
from samestream.home.keys import hide_keys
from samestream.home.secrets import looks_secret, redact_secrets

# This gives the name under which each source is shown.
SOURCE_NAMES = {
    "openclaw": "OpenClaw",
    "hermes": "Hermes",
    "nanobot": "nanobot",
    "kin": "kin",
    "dsh": "DSH",
    "chatgpt": "ChatGPT",
    "claude": "Claude",
    "workspace": "workspace",
}
# A setting or a variable whose name ends like this holds a secret.
SECRET_NAME = re.compile(
    r"(?i)(key|token|secret|pass(w(or)?d|phrase)|authorization|credentials?|cookie|_(pass|pwd|pat))$"
)
# This finds a secret within a command or an address.
INLINE_SECRET = re.compile(
    r"(?i)(?:key|token|secret|password|bearer)[= :]+([^\s&]{8,})"  # It follows a word that announces it.
    r"|://[^/\s:]*:([^/\s@]+)@"  # It is the password in a URL.
    r"|https?://\S*/([\w=+]{24,})"  # It is a long part of a URL's path.
)


class SkillFile(NamedTuple):
    """This holds one file of a skill, with the mode that says whether it is executable."""

    data: bytes
    mode: int


# A skill's files are kept by their paths within its folder.
SkillFiles: TypeAlias = dict[str, SkillFile]


class ConfigTable(NamedTuple):
    """This holds a table for config.toml, and the secrets that its keys name."""

    keys: dict[str, Any]
    # These are the values by variable. A value is empty if the source names the variable but does not hold it.
    secrets: dict[str, str]


@dataclass
class Findings:
    """This gathers what a source offers, and what of it must be left out.

    `messages` is lazy and can be read only once. Reading it adds to the other fields, so they are complete only after.
    """

    source: str  # This is a key of `SOURCE_NAMES`.
    # These are the owner's accounts by channel, as this home's config has them.
    owners: dict[str, set[str]] = field(default_factory=dict)
    # A source that was unpacked from an archive may not point to anything outside itself.
    is_unpacked: bool = False

    messages: Iterable[ImportMessage] = ()
    # These are persona files and notes, by the paths that they are to have in this home.
    files: dict[str, str] = field(default_factory=dict)
    skills: dict[str, SkillFiles] = field(default_factory=dict)
    # The tables have their full names, such as "models.hermes".
    tables: dict[str, ConfigTable] = field(default_factory=dict)
    jobs: list[ImportJob] = field(default_factory=list)

    # This counts the names of what is left out, by reason. The phrase "import.left_REASON" explains each reason.
    left_out: defaultdict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    # These places beyond the source were read. The owner sees them before agreeing.
    outside_paths: list[str] = field(default_factory=list)

    # These are the accounts that the other program let in, by channel.
    allowed_accounts: defaultdict[str, set[str]] = field(default_factory=lambda: defaultdict(set))
    # These are the variables that the other program sets for itself.
    env: dict[str, str] = field(default_factory=dict)
    # These are all the secrets that were seen, whether or not they are to be copied.
    seen_secrets: set[str] = field(default_factory=set)
    # The files and skills that were read are this large together.
    bytes_read: int = 0

    def leave_out(self, reason: str, *names: object) -> None:
        """Record that these things are not imported, so that the owner is told. With no names, nothing is recorded."""
        if names:
            self.left_out[reason].update(map(str, names))

    def redact(self, text: str) -> str:
        """Replace every secret that has been seen so far, and every key that is recognised."""
        return hide_keys(redact_secrets(text, self.seen_secrets))

    def note_secret(self, value: str) -> None:
        """Remember a value for `redact`, unless it is too much like an ordinary word."""
        if looks_secret(value):
            self.seen_secrets.add(value)

    def note_secrets_in(self, settings: object, name: str = "") -> None:
        """Remember every secret in some settings, at any depth. `name` is the key under which they were found."""
        match settings:
            case dict():
                for key, value in settings.items():
                    self.note_secrets_in(value, str(key))
            case list():
                for value in settings:
                    self.note_secrets_in(value, name)
            case str():
                self._note_secret_setting(name, settings)

    def note_inline_secrets(self, text: str) -> bool:
        """Remember the secrets within a command or an address. Return whether it has any, new or already seen."""
        values: set[str] = set()
        for groups in INLINE_SECRET.findall(text):
            values.update(filter(None, groups))
        for value in values:
            self.note_secret(value)
        return bool(values) or self.redact(text) != text

    def allow_accounts(self, channel: str, accounts: object) -> None:
        """Record accounts that the other program let in, given as a list, a number, or a string of several."""
        for account in _as_accounts(accounts):
            # The programs may write an id as "telegram:123" or as "123|name".
            without_prefix = str(account).rpartition(":")[2]
            account_id = without_prefix.partition("|")[0]
            # Even an empty id records that the other program has this channel.
            channel_accounts = self.allowed_accounts[channel]
            if account_id:
                channel_accounts.add(account_id)

    def is_owner(self, channel: str, sender: str) -> bool:
        """Tell whether the sender of a direct message is the owner. This home's config outranks the source's."""
        return is_owner(channel, sender, {**self.allowed_accounts, **self.owners})

    def _note_secret_setting(self, name: str, text: str) -> None:
        value = text.removeprefix("Bearer ").strip()
        if SECRET_NAME.search(name) and looks_secret(value):
            if not value.startswith("${"):  # That would only be the name of a variable.
                self.seen_secrets.add(value)
        elif re.fullmatch(r"[\w+]+://\S+", text):
            self.note_inline_secrets(text)


def _as_accounts(accounts: object) -> Iterable[object]:
    if isinstance(accounts, str):
        return re.split(r"[,\s]+", accounts)
    if isinstance(accounts, list):
        return accounts
    if isinstance(accounts, int):
        return [accounts]
    return []
