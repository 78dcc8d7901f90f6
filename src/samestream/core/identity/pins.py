"""This module holds what a device remembers of the persona, by which it notices an impostor, a rollback or a fork."""

from typing import Literal

from msgspec import Struct

from samestream.core.identity.handshake import Hex, StateVersion


class Pin(Struct, frozen=True):
    """A device stores this: the persona's first key, and the newest state of its ledger that the device has seen."""

    persona_key: Hex
    state: StateVersion
    key: str = ""  # This is the persona's newest key, if the first has been replaced.


def pin_of(keys: list[str], state: StateVersion) -> Pin:
    """Return the pin for a persona that has had these keys, oldest first."""
    rotated_key = keys[-1] if len(keys) > 1 else ""
    return Pin(persona_key=keys[0], state=state, key=rotated_key)


def is_pinned(pin: Pin, keys: list[str]) -> bool:
    """Return whether this chain of keys is that of the pinned persona.

    It must include the newest key that the device knows, since a replaced key no longer speaks for the persona.
    """
    newest_known_key = pin.key or pin.persona_key
    return pin.persona_key == keys[0] and newest_known_key in keys


def find_discontinuity(
    seen: StateVersion, current: StateVersion, ancestor: str
) -> Literal["outdone", "rollback", "fork"] | None:
    """Return why the `current` state does not go on from the `seen` one, or None if it does.

    `ancestor` is the ledger's hash at the seq that was seen.
    """
    if current.generation < seen.generation:
        return "outdone"
    if current.generation > seen.generation:
        # A newer generation is a signed move or recovery, and a recovery is allowed to have lost entries.
        return None
    if current.seq < seen.seq:
        return "rollback"
    if ancestor != seen.hash:
        return "fork"
    return None
