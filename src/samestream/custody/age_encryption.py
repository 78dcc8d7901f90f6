"""This module reads and writes the age file format (age-encryption.org/v1) with a passphrase, as a stream.

The libraries for age take only whole files, and a backup can be larger than the memory.

A file has a text header, a nonce, and the payload in sealed chunks. The header holds a random file key, wrapped with a
key that scrypt makes from the passphrase. The keys for the header's MAC and for the payload come from the file key.
"""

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

VERSION_LINE = b"age-encryption.org/v1\n"
# These are the header's other three lines.
STANZA = re.compile(
    rb"-> scrypt (?P<salt>[A-Za-z0-9+/]{22}) (?P<work>[1-9]\d?)\n"
    rb"(?P<wrapped_key>[A-Za-z0-9+/]{43})\n"
    rb"--- (?P<mac>.{43})\n"
)
STANZA_LINES = 3
MAX_STANZA_LINE_BYTES = 100
MAX_STANZA_BYTES = 200

# The format fixes these sizes.
FILE_KEY_BYTES = 16
SALT_BYTES = 16
NONCE_BYTES = 16
CIPHER_KEY_BYTES = 32
CHUNK_NUMBER_BYTES = 11
CHUNK_BYTES = 65_536
SEALED_CHUNK_BYTES = CHUNK_BYTES + 16  # A chunk ends in its authentication tag.
WRAPPING_NONCE = bytes(12)  # A wrapping key is used only once, so its nonce can be all zeros.

# scrypt takes 2**work KiB of memory. A file that asks for more than the maximum is refused.
DEFAULT_WORK = 17
MAX_WORK = 20


def encrypt(pieces: Iterable[bytes], passphrase: str, work: int = DEFAULT_WORK) -> Iterator[bytes]:
    """Yield the age file that holds these bytes.

    The last chunk is filled up with zeros, so that a file that was cut short can be told by its length.
    """
    file_key = os.urandom(FILE_KEY_BYTES)
    nonce = os.urandom(NONCE_BYTES)
    yield _make_header(file_key, passphrase, work) + nonce

    cipher = _payload_cipher(file_key, nonce)
    number = 0
    buffer = bytearray()
    for piece in pieces:
        buffer += piece
        # A full chunk is held back until more comes, since the last one must be marked as the last.
        while len(buffer) > CHUNK_BYTES:
            yield cipher.encrypt(_chunk_nonce(number, is_last=False), buffer[:CHUNK_BYTES], associated_data=None)
            del buffer[:CHUNK_BYTES]
            number += 1
    yield cipher.encrypt(_chunk_nonce(number, is_last=True), buffer.ljust(CHUNK_BYTES, b"\0"), associated_data=None)


def decrypt(file: BinaryIO, passphrase: str) -> Iterator[bytes]:
    """Yield the content of an age file, chunk by chunk. Only at its end is the file known to be whole."""
    cipher = _read_header(file, passphrase)
    next_chunk = file.read(SEALED_CHUNK_BYTES)
    for number in count():
        chunk = next_chunk
        next_chunk = file.read(SEALED_CHUNK_BYTES)
        is_last = not next_chunk

        content = _open_chunk(cipher, chunk, number, is_last)
        if content is None:
            is_truncated = is_last and _is_cut_short(cipher, chunk, number)
            raise error_for("backup.truncated" if is_truncated else "backup.altered")
        yield content
        if is_last:
            return


def looks_like_backup(file: BinaryIO) -> bool:
    """Return whether the file looks like one of our backups. The age program asks for more work, or names a key.

    If `DEFAULT_WORK` is ever raised, a work factor of 17 must still count here.
    """
    if file.read(len(VERSION_LINE)) != VERSION_LINE:
        return False
    stanza = STANZA.match(file.read(MAX_STANZA_BYTES))
    return stanza is not None and int(stanza["work"]) == DEFAULT_WORK


def _make_header(file_key: bytes, passphrase: str, work: int) -> bytes:
    salt = os.urandom(SALT_BYTES)
    wrapped_key = _wrapping_cipher(passphrase, salt, work).encrypt(WRAPPING_NONCE, file_key, associated_data=None)
    up_to_mac = VERSION_LINE + b"-> scrypt %b %d\n%b\n---" % (_to_base64(salt), work, _to_base64(wrapped_key))
    return b"%b %b\n" % (up_to_mac, _header_mac(file_key, up_to_mac))


def _read_header(file: BinaryIO, passphrase: str) -> ChaCha20Poly1305:
    """Read and check all that comes before the first chunk, and return the cipher that opens the chunks."""
    version_line = file.read(len(VERSION_LINE))
    if version_line != VERSION_LINE:
        raise error_for("backup.truncated" if VERSION_LINE.startswith(version_line) else "backup.foreign")

    stanza_text = b"".join(file.readline(MAX_STANZA_LINE_BYTES) for _ in range(STANZA_LINES))
    nonce = file.read(NONCE_BYTES)
    if len(nonce) < NONCE_BYTES:
        raise BackupTruncatedError("backup.truncated")

    stanza = STANZA.fullmatch(stanza_text)
    if not stanza or int(stanza["work"]) > MAX_WORK:
        # An age file that does not name scrypt is for a key, and so is no backup of ours.
        raise SamestreamError("backup.altered" if b"scrypt" in stanza_text else "backup.foreign")

    wrapping_cipher = _wrapping_cipher(passphrase, _from_base64(stanza["salt"]), int(stanza["work"]))
    try:
        file_key = wrapping_cipher.decrypt(WRAPPING_NONCE, _from_base64(stanza["wrapped_key"]), associated_data=None)
    except InvalidTag:
        raise SamestreamError("backup.passphrase") from None

    # The MAC covers the header up to the space before it.
    up_to_mac = VERSION_LINE + stanza_text[: stanza.start("mac") - 1]
    if not hmac.compare_digest(stanza["mac"], _header_mac(file_key, up_to_mac)):
        raise SamestreamError("backup.altered")
    return _payload_cipher(file_key, nonce)


def _open_chunk(cipher: ChaCha20Poly1305, chunk: bytes, number: int, is_last: bool) -> bytes | None:
    """Return a chunk's content, or None if it was not sealed for this place in the file."""
    try:
        return cipher.decrypt(_chunk_nonce(number, is_last), chunk, associated_data=None)
    except InvalidTag:
        # The caller decides whether this means that the file is damaged or cut short.
        return None


def _is_cut_short(cipher: ChaCha20Poly1305, final_chunk: bytes, number: int) -> bool:
    """Return whether the file ends in a part of a chunk, or in a sound chunk that was not sealed as the last."""
    if len(final_chunk) < SEALED_CHUNK_BYTES:
        return True
    return _open_chunk(cipher, final_chunk, number, is_last=False) is not None


def _chunk_nonce(number: int, is_last: bool) -> bytes:
    last_flag = b"\x01" if is_last else b"\x00"
    return number.to_bytes(CHUNK_NUMBER_BYTES) + last_flag


def _wrapping_cipher(passphrase: str, salt: bytes, work: int) -> ChaCha20Poly1305:
    scrypt = Scrypt(salt=b"age-encryption.org/v1/scrypt" + salt, length=CIPHER_KEY_BYTES, n=2**work, r=8, p=1)
    # A passphrase from the environment can hold bytes that are not UTF-8.
    return ChaCha20Poly1305(scrypt.derive(passphrase.encode(errors="surrogateescape")))


def _payload_cipher(file_key: bytes, nonce: bytes) -> ChaCha20Poly1305:
    return ChaCha20Poly1305(_derive_key(file_key, salt=nonce, purpose=b"payload"))


def _header_mac(file_key: bytes, header: bytes) -> bytes:
    mac_key = _derive_key(file_key, salt=b"", purpose=b"header")
    return _to_base64(hmac.digest(mac_key, header, "sha256"))


def _derive_key(file_key: bytes, salt: bytes, purpose: bytes) -> bytes:
    return HKDF(algorithm=SHA256(), length=CIPHER_KEY_BYTES, salt=salt, info=purpose).derive(file_key)


def _to_base64(data: bytes) -> bytes:
    """Encode without padding, as the format requires."""
    return base64.b64encode(data).rstrip(b"=")


def _from_base64(text: bytes) -> bytes:
    return base64.b64decode(text + b"==")  # The decoder ignores padding that it does not need.
