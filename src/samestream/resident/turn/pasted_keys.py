"""This module holds the keys that the owner has pasted, in memory only, until they are stored as secrets."""

import asyncio
import time
from typing import NamedTuple

from samestream.agent.settings import Settings
from samestream.core.api.secrets import PastedKeyInfo, PastedKeyRequest
from samestream.core.secrets.names import is_secret_name, propose_name
from samestream.core.secrets.recognition import PART_OF_KEY
from samestream.errors import ConflictError, NotFoundError, RequestError
from samestream.home.keys import find_keys
from samestream.home.secrets import DATABASE_PASSWORD_VARIABLE, PASSPHRASE_VARIABLE, Secrets

HOLD_SECONDS = 30 * 60
MAX_HELD_KEYS = 10
# Whoever could set these from a browser or a chat app could open the backups, or the ledger.
RESERVED_NAMES = (PASSPHRASE_VARIABLE, DATABASE_PASSWORD_VARIABLE)


class _HeldKey(NamedTuple):
    value: str
    placeholder: str
    expires_at: float
    timer: asyncio.TimerHandle


class PastedKeys:
    """This knows each key by the name that it proposes for it."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._held: dict[str, _HeldKey] = {}

    def hold_from(self, text: str) -> list[PastedKeyInfo]:
        """Hold the keys in a text that are not yet secrets, and return their offers."""
        secrets = self._settings.secrets
        text = secrets.redact_known(text)
        names = []
        for key in [key for key in find_keys(text) if key.kind != PART_OF_KEY][:MAX_HELD_KEYS]:
            for name in [name for name, held in self._held.items() if held.value == key.value]:
                self._release(name)
            if len(self._held) >= MAX_HELD_KEYS:
                self._release(next(iter(self._held)))
            name = propose_name(text, key, taken={*self._held, *RESERVED_NAMES, *secrets.names})
            timer = asyncio.get_running_loop().call_later(HOLD_SECONDS, self._release, name)
            self._held[name] = _HeldKey(key.value, key.placeholder, time.monotonic() + HOLD_SECONDS, timer)
            names.append(name)
        return [offer for offer in self.offers() if offer.name in names]

    def offers(self) -> list[PastedKeyInfo]:
        """Return the keys that are held, oldest first."""
        now = time.monotonic()
        return [PastedKeyInfo(name, key.placeholder, round(key.expires_at - now)) for name, key in self._held.items()]

    def decide(self, request: PastedKeyRequest) -> PastedKeyInfo:
        """Store or discard a key. No secret is ever overwritten. Return the key under the name that it got."""
        proposed = request.key or next(reversed(self._held), "")
        if proposed not in self._held:
            raise NotFoundError("request.no_pasted_key", minutes=HOLD_SECONDS // 60)
        key = self._held[proposed]
        name = request.name or proposed
        if not request.discard:
            self._store(name, key.value)
        self._release(proposed)
        return PastedKeyInfo(name, key.placeholder, 0)

    def _store(self, name: str, value: str) -> None:
        if not is_secret_name(name) or name in RESERVED_NAMES or find_keys(name):
            raise RequestError("request.secret_name")
        home = self._settings.home
        secrets = Secrets(home)  # The owner may have just edited the file.
        if secrets.get(name):
            raise ConflictError("request.secret_taken", name=name, path=home.secrets)
        secrets.save(name, value)

    def _release(self, name: str) -> None:
        self._held.pop(name).timer.cancel()
