"""What the agent needs of whoever carries out retractions. The resident's `RetractionRunner` provides it."""

from collections.abc import Collection
from typing import NamedTuple, Protocol

from samestream.core.entries import Audience, Entry, Retraction
from samestream.core.erasure.retractions import Extent
from samestream.core.trust.audiences import Reach


class RetractionPlan(NamedTuple):
    """This says what a retraction would do."""

    text: str  # This is for the owner alone, since it can quote what no model may see.
    digest: str = ""  # This changes if the retraction comes to take anything else than the text tells of.
    audience: Audience = "owner"  # This is who may hear the text.
    extent: Extent = Extent()


class RetractionTaker(Protocol):
    """The `take_back` tool reaches the resident through this, because `agent` may not import `resident`."""

    async def plan(self, retraction: Retraction, messages: Collection[int], reach: Reach) -> RetractionPlan:
        """Describe a retraction that the owner asks for in these messages."""

    def undoable(self) -> list[Entry]:
        """Return what an undo could be about: forgets, waiting orders, and the last seclusion, erase and change."""

    def undo_changes(self, seq: int) -> list[str]:
        """Take back the changes to notes that were made together with this one, and return their paths."""

    def withdraw(self, order: int) -> None:
        """Withdraw an order that waits."""
