"""This module decides what an import may change. It compares digests, so that the owner's own changes are kept."""

import hashlib
from collections.abc import Iterable
from typing import Literal, TypeAlias

import msgspec

from samestream.core.api.imports import ImportRecord
from samestream.core.entries import Imported

Fate: TypeAlias = Literal["add", "replace", "skip", "clash"]

DIGEST_CHARS = 16
SECRET_DIGEST_CHARS = 4


def digest(content: object) -> str:
    """Return a short digest of bytes, or of anything else as JSON."""
    data = content if isinstance(content, bytes) else msgspec.json.encode(content, order="sorted")
    return hashlib.sha256(data).hexdigest()[:DIGEST_CHARS]


def erased_name(message: Imported) -> str:
    """Return the name by which an erased message is known if it is imported again. It holds none of its words."""
    return f"import/{message.at}/{digest(message.source_id)}"


def secret_digest(secret: str) -> str:
    """Return a digest that is long enough to notice that a secret has changed, and too short to confirm a guess."""
    return digest(secret)[:SECRET_DIGEST_CHARS]


def last_imported_digests(imports: Iterable[ImportRecord]) -> dict[tuple[str, str], str]:
    """Return the digest that each thing had when it was last imported, by its sort and its name."""
    digests: dict[tuple[str, str], str] = {}
    for record in imports:
        for made in record.made:
            digests[made.sort, made.name] = made.digest
    return digests


def fate_of(offered: str, here: str | None, imported: str | None, stock: bool = False) -> Fate:
    """Decide what an import does with one thing. Whatever the owner has done to it since the last import wins.

    The arguments are the digests of what is offered, of what is here, and of what was last imported. `stock` says that
    what is here is only the default that came with the program.
    """
    if offered in (here, imported):
        return "skip"
    if here is None:
        # If it was imported before and is gone, the owner has deleted it.
        return "skip" if imported else "add"
    return "replace" if stock or here == imported else "clash"
