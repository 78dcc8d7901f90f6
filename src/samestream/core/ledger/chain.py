"""The hash chain: how an entry is linked to the one before it, what the persona signs, and how both are checked.

Each header holds the hash of the header before it, and a salted digest of its own body. So the chain still verifies
after a body is erased. The bytes that are hashed and signed are part of the storage format (see docs/storage.md).
"""

import hashlib
from collections.abc import Iterable
from typing import Literal, TypeAlias

import msgspec
from msgspec.structs import replace

from samestream.core import kinds
from samestream.core.entries import (
    AnyBody,
    Entry,
    EntryDraft,
    Handover,
    Header,
    Recovery,
    Rotation,
    Seal,
    View,
    kind_of,
)
from samestream.core.identity import signatures

# What can be wrong with an entry. A "digest" that does not match and a "missing" body are found as bodies are read.
Flaw: TypeAlias = Literal["gap", "link", "digest", "epoch", "generation", "signature", "cites", "missing"]

# The first entry is linked to this header, which is never stored.
BEFORE_FIRST = Header(
    seq=0,
    at=0,
    kind="",
    visit=0,
    bench=0,
    audience="",
    actor="resident",
    generation=1,
    epoch=0,
    cites=(),
    digest=b"",
    prev=b"",
)

_BODY_DECODER: msgspec.json.Decoder[AnyBody] = msgspec.json.Decoder(AnyBody)


def link(before: Header, draft: EntryDraft, view: View, at: int, salt: bytes, generation: int) -> tuple[Entry, bytes]:
    """Make a draft into the entry that follows `before`. Return that entry, and its body as it is stored."""
    kinds.of_body(draft.body)  # This raises for a kind that has no row, before anything is written.
    seq = before.seq + 1
    kind = kind_of(type(draft.body))
    content = msgspec.json.encode(draft.body)
    view = draft.view or view
    # A draft's negative cites count back from its own seq.
    cites = tuple(cite if cite > 0 else seq + cite for cite in draft.cites)
    entry = Entry(
        seq=seq,
        at=at,
        kind=kind,
        visit=view.visit,
        bench=view.bench,
        audience=draft.audience or view.audience,
        actor=draft.actor,
        generation=generation,
        epoch=_epoch_after(before, kind),
        cites=cites,
        digest=digest_of(salt, content),
        prev=hash_of(before),
        salt=salt,
        body=draft.body,
    )
    return entry, content


def find_flaw(before: Header, entry: Entry, key: str) -> Flaw | None:
    """Return why the entry cannot follow `before`, or None if it can. `key` is the persona's public key there."""
    if entry.seq != before.seq + 1:
        return "gap"
    if entry.prev != hash_of(before):
        return "link"
    if entry.epoch != _epoch_after(before, entry.kind):
        return "epoch"
    if not all(0 < cite < entry.seq for cite in entry.cites):
        return "cites"

    body = entry.body
    if isinstance(body, Recovery | Handover):  # Only these open a generation, and they must.
        is_signed = signatures.is_valid(key, body.signature, generation_statement(before, entry.generation, body))
        if is_signed and entry.generation > before.generation:
            return None
        return "signature"
    if entry.generation != before.generation:
        return "generation"
    if isinstance(body, Seal) and not signatures.is_valid(key, body.signature, seal_statement(before)):
        return "signature"
    if isinstance(body, Rotation) and not _is_signed_with(key, body):
        return "signature"
    return None


def hash_of(header: Header) -> bytes:
    """Return an entry's hash, which the next entry holds as `prev`."""
    fields = (
        header.seq,
        header.at,
        header.kind,
        header.visit,
        header.bench,
        header.audience,
        header.actor,
        header.generation,
        header.epoch,
        header.cites,
        header.digest.hex(),
        header.prev.hex(),
    )
    return hashlib.sha256(msgspec.json.encode(fields)).digest()


def digest_of(salt: bytes, content: bytes) -> bytes:
    """Return the digest of a stored body. The salt keeps an erased body from being guessed from its digest."""
    return hashlib.sha256(salt + content).digest()


def decode_body(content: bytes) -> AnyBody:
    return _BODY_DECODER.decode(content)


def seal_statement(head: Header) -> bytes:
    """Return what the persona signs to seal the chain up to `head`."""
    return signatures.statement("seal", hash_of(head).hex())


def generation_statement(head: Header, generation: int, body: Recovery | Handover) -> bytes:
    """Return what the persona signs to open a generation after `head`."""
    unsigned_body = replace(body, signature="")
    return signatures.statement("generation", hash_of(head).hex(), generation, unsigned_body)


def rotation_statement(old_key: str, new_key: str) -> bytes:
    """Return what the old key signs to name its successor."""
    return signatures.statement("rotation", old_key, new_key)


def follow_rotations(first_key: str, rotations: Iterable[Rotation]) -> list[str]:
    """Return the persona's public keys in order. Its id comes from the first, and the last one signs.

    A rotation that the key before it did not sign is passed over.
    """
    public_keys = [first_key]
    for rotation in rotations:
        if _is_signed_with(public_keys[-1], rotation):
            public_keys.append(rotation.public_key)
    return public_keys


def _is_signed_with(key: str, rotation: Rotation) -> bool:
    return signatures.is_valid(key, rotation.signature, rotation_statement(key, rotation.public_key))


def _epoch_after(before: Header, kind: str) -> int:
    return before.epoch + 1 if kind == "lease" else before.epoch
