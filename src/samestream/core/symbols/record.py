"""This module holds the record of a shared symbol as it is published, and the other symbol types that the API sends.

`docs/symbol.schema.json` is made from `Symbol` and the types within it, their docstrings included.
"""

from typing import Annotated, Literal, TypeAlias

from msgspec import Meta, Struct

from samestream.core.entries import EvidenceType, SignWeakness

Status: TypeAlias = Literal["proposed", "negotiated", "emerging", "established", "contested", "retired"]
Provenance: TypeAlias = Literal["evidence_grounded", "model_inferred_unconfirmed"]
Happening: TypeAlias = Literal[
    "proposed", "interpreted", "negotiated", "repaired", "reused", "revised", "stabilised", "contested", "forgotten",
    "retired",
]  # fmt: skip
SymbolAction: TypeAlias = Literal["add", "confirm", "revise", "contest", "retire"]

# One side of a meaning has at most this many characters, and so has a quote.
MAX_SIDE_CHARS = 300


class Interpretation(Struct, frozen=True):
    """What a symbol says, how it feels, what it asks for, and what it says of the two who share it."""

    propositional: str = ""
    affective: str = ""
    pragmatic: str = ""
    relational: str = ""

    def __str__(self) -> str:
        sides = (self.propositional, self.affective, self.pragmatic, self.relational)
        return "; ".join(side for side in sides if side)


class Event(Struct, frozen=True):
    """Who did what. One entry can give several events."""

    type: Happening
    actor: Literal["owner", "agent"]
    at: str
    seq: Annotated[int, Meta(description="The entry that records it")]
    cites: Annotated[tuple[int, ...], Meta(description="The quoted entry and what it answers, or else the command")]
    quote: str
    evidence: Annotated[EvidenceType | None, Meta(description="Null for a command")]
    score: int
    provenance_status: Provenance
    weakness: SignWeakness | None
    interpretation: Annotated[Interpretation | None, Meta(description="The meaning that it gave")]
    status: Annotated[Status, Meta(description="After it")]


# This is a symbol's history, kept apart from its present meaning. A docstring here would change the schema.
class Etymology(Struct, frozen=True):
    events: list[Event]
    provenance_status: Provenance
    human_confirmed: bool


class Symbol(Struct, frozen=True):
    """A form with a meaning that owner and agent made together."""

    symbol_id: str
    form: str
    status: Status
    current_interpretation: Interpretation
    private_etymology: Etymology
    admitted_at: str | None
    last_used_at: str | None


class SymbolCommand(Struct, frozen=True):
    """The owner does this to a symbol. Only `add` and `revise` use the meaning."""

    act: SymbolAction
    form: str
    meaning: Interpretation = Interpretation()


class Glance(Struct, frozen=True):
    """This is the short form that was last admitted, and the time of that. Both are null if there is none."""

    glyph: str | None
    updated_at: str | None
