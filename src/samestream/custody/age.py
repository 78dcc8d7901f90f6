"""The age file format (age-encryption.org/v1) with a passphrase, as a stream. Its libraries take only whole files."""

import base64
import hmac
import os
import re
from collections.abc import Iterable, Iterator
from itertools import count
from typing import BinaryIO

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import ChaCha20Poly1305
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF
from cryptography.hazmat.primitives.kdf.scrypt import Scrypt

from samestream.errors import BackupTruncatedError, SamestreamError, error_for

INTRO = b"age-encryption.org/v1\n"
STANZA = re.compile(rb"-> scrypt ([A-Za-z0-9+/]{22}) ([1-9]\d?)\n([A-Za-z0-9+/]{43})\n--- (.{43})\n")
CHUNK, TAG = 65_536, 16
WORK, MOST_WORK = 17, 20  # scrypt takes 2**WORK KiB of memory


def encrypted(pieces: Iterable[bytes], passphrase: str, work: int = WORK) -> Iterator[bytes]:
    """It is filled up with zeros to a whole chunk, so that a file that was cut short can be told by its length."""
    file_key, salt, nonce = os.urandom(16), os.urandom(16), os.urandom(16)
    wrapped = _wrapper(passphrase, salt, work).encrypt(bytes(12), file_key, None)
    header = INTRO + b"-> scrypt %b %d\n%b\n---" % (_spelt(salt), work, _spelt(wrapped))
    yield b"%b %b\n%b" % (header, _mac(file_key, header), nonce)
    cipher, numbers, held = ChaCha20Poly1305(_derived(file_key, nonce, b"payload")), count(), bytearray()
    for piece in pieces:
        held += piece
        while len(held) > CHUNK:
            yield cipher.encrypt(_nonce(next(numbers), False), held[:CHUNK], None)
            del held[:CHUNK]
    yield cipher.encrypt(_nonce(next(numbers), True), held.ljust(CHUNK, b"\0"), None)


def is_ours(file: BinaryIO) -> bool:
    """By its look: the age program asks for more work, or names a key. Should WORK rise, 17 must still count."""
    found = file.read(len(INTRO)) == INTRO and STANZA.match(file.read(200))
    return bool(found and int(found[2]) == WORK)


def decrypted(file: BinaryIO, passphrase: str) -> Iterator[bytes]:
    if (intro := file.read(len(INTRO))) != INTRO:
        raise error_for("backup.truncated" if INTRO.startswith(intro) else "backup.foreign")
    stanza, nonce = b"".join(file.readline(100) for _ in range(3)), file.read(16)
    if len(nonce) < 16:
        raise BackupTruncatedError("backup.truncated")
    if not (found := STANZA.fullmatch(stanza)) or int(found[2]) > MOST_WORK:
        raise SamestreamError("backup.altered" if b"scrypt" in stanza else "backup.foreign")
    salt, wrapped = (base64.b64decode(found[n] + b"==") for n in (1, 3))
    try:
        file_key = _wrapper(passphrase, salt, int(found[2])).decrypt(bytes(12), wrapped, None)
    except InvalidTag:
        raise SamestreamError("backup.passphrase") from None
    if not hmac.compare_digest(found[4], _mac(file_key, INTRO + stanza[: found.start(4) - 1])):
        raise SamestreamError("backup.altered")
    cipher, following = ChaCha20Poly1305(_derived(file_key, nonce, b"payload")), file.read(CHUNK + TAG)
    for number in count():
        chunk, following = following, file.read(CHUNK + TAG)
        if (plain := _opened(cipher, chunk, number, not following)) is None:
            is_cut = not following and (len(chunk) < CHUNK + TAG or _opened(cipher, chunk, number, False))
            raise error_for("backup.truncated" if is_cut else "backup.altered")
        yield plain
        if not following:
            return


def _opened(cipher: ChaCha20Poly1305, chunk: bytes, number: int, last: bool) -> bytes | None:
    try:
        return cipher.decrypt(_nonce(number, last), chunk, None)
    except InvalidTag:
        return None


def _nonce(number: int, last: bool) -> bytes:
    return number.to_bytes(11) + bytes([last])


def _wrapper(passphrase: str, salt: bytes, work: int) -> ChaCha20Poly1305:
    stretcher = Scrypt(b"age-encryption.org/v1/scrypt" + salt, 32, 2**work, 8, 1)
    return ChaCha20Poly1305(stretcher.derive(passphrase.encode(errors="surrogateescape")))


def _derived(file_key: bytes, salt: bytes, purpose: bytes) -> bytes:
    return HKDF(SHA256(), 32, salt, purpose).derive(file_key)


def _mac(file_key: bytes, header: bytes) -> bytes:
    return _spelt(hmac.digest(_derived(file_key, b"", b"header"), header, "sha256"))


def _spelt(data: bytes) -> bytes:
    return base64.b64encode(data).rstrip(b"=")
