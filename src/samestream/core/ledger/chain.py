"""The hash chain: how an entry is made, and how one is checked."""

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

Flaw: TypeAlias = Literal["gap", "link", "digest", "epoch", "generation", "signature", "cites", "missing"]

NOTHING = Header(0, 0, "", 0, 0, "", "resident", 1, 0, (), b"", b"")  # what comes before the first entry
_bodies: msgspec.json.Decoder[AnyBody] = msgspec.json.Decoder(AnyBody)


def hash_of(h: Header) -> bytes:
    fields = (h.seq, h.at, h.kind, h.visit, h.bench, h.audience, h.actor, h.generation, h.epoch, h.cites)
    return hashlib.sha256(msgspec.json.encode((*fields, h.digest.hex(), h.prev.hex()))).digest()


def digest_of(salt: bytes, content: bytes) -> bytes:
    return hashlib.sha256(salt + content).digest()


def decode(content: bytes) -> AnyBody:
    return _bodies.decode(content)


def link(before: Header, draft: EntryDraft, view: View, at: int, salt: bytes, generation: int) -> tuple[Entry, bytes]:
    """The entry that follows `before`, and its body as stored."""
    kinds.of_body(draft.body)  # This raises for a kind that has no row, before anything is written.
    seq, kind, content = before.seq + 1, kind_of(type(draft.body)), msgspec.json.encode(draft.body)
    view = draft.view or view
    entry = Entry(
        seq=seq,
        at=at,
        kind=kind,
        visit=view.visit,
        bench=view.bench,
        audience=draft.audience or view.audience,
        actor=draft.actor,
        generation=generation,
        epoch=before.epoch + (kind == "lease"),
        cites=tuple(cite if cite > 0 else seq + cite for cite in draft.cites),
        digest=digest_of(salt, content),
        prev=hash_of(before),
        salt=salt,
        body=draft.body,
    )
    return entry, content


def sealed(head: Header) -> bytes:
    return signatures.statement("seal", hash_of(head).hex())


def opening(head: Header, generation: int, body: Recovery | Handover) -> bytes:
    """What is signed to open a generation."""
    return signatures.statement("generation", hash_of(head).hex(), generation, replace(body, signature=""))


def rotated(old: str, new: str) -> bytes:
    return signatures.statement("rotation", old, new)


def keys(first: str, rotations: Iterable[Rotation]) -> list[str]:
    """The persona's public keys in order. Its id comes from the first, and the last one signs."""
    found = [first]
    for each in rotations:
        found += [each.public_key] * signatures.holds(found[-1], each.signature, rotated(found[-1], each.public_key))
    return found


def flaw(before: Header, entry: Entry, key: str) -> Flaw | None:
    """Why `entry` cannot follow `before`, when that is the persona's key."""
    if entry.seq != before.seq + 1:
        return "gap"
    if entry.prev != hash_of(before):
        return "link"
    if entry.epoch != before.epoch + (entry.kind == "lease"):
        return "epoch"
    if not all(0 < cite < entry.seq for cite in entry.cites):
        return "cites"
    if isinstance(entry.body, Recovery | Handover):
        signed = signatures.holds(key, entry.body.signature, opening(before, entry.generation, entry.body))
        return None if signed and entry.generation > before.generation else "signature"
    if entry.generation != before.generation:
        return "generation"
    if isinstance(entry.body, Seal) and not signatures.holds(key, entry.body.signature, sealed(before)):
        return "signature"
    if isinstance(entry.body, Rotation) and len(keys(key, [entry.body])) == 1:
        return "signature"
    return None
