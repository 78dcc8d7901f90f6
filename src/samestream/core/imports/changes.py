"""What an import may change, and what crosses the HTTP API for it."""

import hashlib
from collections.abc import Collection, Iterable, Mapping
from typing import TYPE_CHECKING, Literal, TypeAlias

import msgspec

if TYPE_CHECKING:  # The API's types import this module, so at run time the import would be a cycle.
    from samestream.core.api.imports import ImportRecord

Fate: TypeAlias = Literal["add", "replace", "skip", "clash"]


def digest(content: object) -> str:
    data = content if isinstance(content, bytes) else msgspec.json.encode(content, order="sorted")
    return hashlib.sha256(data).hexdigest()[:16]


def check_of(secret: str) -> str:
    """Enough to notice that a secret has changed, and too little to confirm a guess at it."""
    return digest(secret)[:4]


def latest(imports: Iterable["ImportRecord"]) -> dict[tuple[str, str], str]:
    """The digest that each thing had when it was last imported."""
    return {(made.sort, made.name): made.digest for each in imports for made in each.made}


def fate(offered: str, here: str | None, imported: str | None, stock: bool = False) -> Fate:
    """By the digests of what is offered, what is here, and what was last imported. What the owner did since wins."""
    if offered in (here, imported):
        return "skip"
    if here is None:
        return "skip" if imported else "add"
    return "replace" if stock or here == imported else "clash"


def is_owner(channel: str, sender: str, allowed: Mapping[str, Collection[str]]) -> bool:
    """In a direct chat, whether the sender is the one account that the other program let in there."""
    return bool(sender) and set(allowed.get(channel, ())) == {sender}
