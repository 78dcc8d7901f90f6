"""This module remembers which notes equal their versions, so that a restart need not read them all again.

`device/scanned` holds eight-byte numbers: first the device that `silt/` was on, then a fingerprint for each such note.
A fingerprint is a hash of the note's path, stamp and version, so it matches only while all three stay as they were. The
record holds no name and no text, and may be deleted at any time.
"""

import os
from array import array
from collections.abc import Sequence
from contextlib import suppress
from hashlib import blake2b

from samestream.home import disk
from samestream.home.disk import Stamp
from samestream.home.folder import Home

FINGERPRINT_BYTES = 8
MIN_RECORDED_FILES = 100  # Fewer are read again in no time.


class CleanFiles:
    """This holds the fingerprints of the notes and snapshots that are known to equal their versions."""

    def __init__(self, home: Home) -> None:
        self._path = home.scan_record
        numbers = array("Q")
        with suppress(OSError, ValueError):  # Without a whole record, every note is read again.
            numbers.frombytes(self._path.read_bytes())
        self.silt_device = numbers[0] if numbers else None
        self._fingerprints = set(numbers[1:])
        self._is_saved = True
        self._hasher = blake2b(digest_size=FINGERPRINT_BYTES)

    def depend_on(self, conditions: Sequence[str]) -> None:
        """Make only those fingerprints match that were taken under the same conditions."""
        key = blake2b(ascii(conditions).encode()).digest()
        self._hasher = blake2b(digest_size=FINGERPRINT_BYTES, key=key)

    def fingerprint(self, path: str, stamp: Stamp, version_seq: int) -> int:
        hasher = self._hasher.copy()
        hasher.update(b"%d %d %d %d %b" % (*stamp, version_seq, os.fsencode(path)))
        return int.from_bytes(hasher.digest())

    def __contains__(self, fingerprint: int) -> bool:
        return fingerprint in self._fingerprints

    def add(self, path: str, stamp: Stamp, version_seq: int) -> None:
        self._fingerprints.add(self.fingerprint(path, stamp, version_seq))
        self._is_saved = False

    def keep_only(self, fingerprints: set[int]) -> None:
        """Drop the fingerprints that no longer match any file."""
        if len(fingerprints) != len(self._fingerprints):
            self._fingerprints = fingerprints
            self._is_saved = False

    def save(self) -> None:
        """Write the record, if it has changed and is worth having."""
        if self._is_saved:
            return
        with suppress(OSError):  # The record only saves time.
            if len(self._fingerprints) < MIN_RECORDED_FILES:
                self._path.unlink(missing_ok=True)
            else:
                with disk.atomic_writer(self._path, durable=False) as file:
                    file.write(array("Q", [self.silt_device or 0, *self._fingerprints]))
            self._is_saved = True
