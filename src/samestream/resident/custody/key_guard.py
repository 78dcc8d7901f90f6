"""This module keeps a browser, a paired device or a chat app from taking the persona's key by its own approval."""

import math
import time
from collections import deque
from typing import Any

import msgspec

from samestream.agent.settings import Settings
from samestream.core.custody import passphrase_rules
from samestream.core.entries import Order, Want
from samestream.errors import ForbiddenError, PassphraseNeededError, TooManyRequestsError, WrongPassphraseError
from samestream.home.secrets import PASSPHRASE_VARIABLE
from samestream.ledger.work import WorkItem, WorkItems
from samestream.resident.identity.open_line import OpenLine
from samestream.work import key_reach


class KeyGuard:
    """This allows what could reach the key only to those who have it anyway, from the home's files or from a backup."""

    def __init__(self, settings: Settings, work_items: WorkItems) -> None:
        self._settings = settings
        self._work_items = work_items
        self._wrong_tries: deque[float] = deque(maxlen=passphrase_rules.MAX_WRONG_TRIES)

    def unlock(self, line: OpenLine, offered: str) -> None:
        """Let the line approve such things for a few minutes, if this is the backup passphrase."""
        passphrase = self._passphrase_for(line)
        if not passphrase:
            raise ForbiddenError("request.no_passphrase")
        now = time.monotonic()
        wait_seconds = passphrase_rules.seconds_until_next_try(self._wrong_tries, now)
        if wait_seconds:
            raise TooManyRequestsError("request.many_passphrases", minutes=math.ceil(wait_seconds / 60))
        if not passphrase_rules.is_right(offered, passphrase):
            self._wrong_tries.append(now)
            raise WrongPassphraseError("request.wrong_passphrase")
        line.unlocked_until = now + passphrase_rules.UNLOCK_SECONDS

    def check_order(self, line: OpenLine, order: WorkItem[Order]) -> None:
        """Raise unless the line may approve this order."""
        body = order.body
        if self._reaches_key(body.action, msgspec.json.decode(body.arguments), body.shown):
            self.require_owner(line, f"orders approve {order.seq}")

    def check_action(self, line: OpenLine, name: str, arguments: dict[str, Any], command: str) -> None:
        """Raise unless the line may give an action that is its own approval. `command` gives it at a terminal."""
        if self._reaches_key(name, arguments, shown=""):
            self.require_owner(line, command)

    def check_grant(self, line: OpenLine, want: Want) -> None:
        if key_reach.grant_reaches_key(self._settings.config, want):
            self.require_owner(line, "grants add")

    def require_owner(self, line: OpenLine, command: str) -> None:
        """Raise unless the line is the home's own or is unlocked. The refusal names the `command` to run at home."""
        if line.is_at_home or time.monotonic() < line.unlocked_until:
            return
        if self._passphrase_for(line):
            raise PassphraseNeededError("request.needs_passphrase", command=command)
        raise ForbiddenError("request.only_at_home", command=command)

    def _reaches_key(self, name: str, arguments: dict[str, Any], shown: str) -> bool:
        settings = self._settings
        return key_reach.action_reaches_key(settings.home, settings.config, self._work_items, name, arguments, shown)

    def _passphrase_for(self, line: OpenLine) -> str | None:
        """Return the passphrase that would unlock the line, if any would.

        None unlocks a chat app's. Its command runs in the home, where it could read the passphrase for itself.
        """
        return None if line.is_for_chat_app else self._settings.secrets.get(PASSPHRASE_VARIABLE)
