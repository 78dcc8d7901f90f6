"""What the ledger says of the choice of model, for all visits."""

from samestream.core.entries import ModelChoice, Preference
from samestream.ledger.store import Ledger


class ModelChoices:
    """This remembers the model that was last asked, and the one that the owner prefers on each lane."""

    def __init__(self, ledger: Ledger) -> None:
        self.last_asked: ModelChoice | None = ledger.latest_body(ModelChoice)
        self.preferred: dict[int, str | None] = {}
        for entry in ledger.all_of_kind(Preference):
            if isinstance(entry.body, Preference):
                self.preferred[entry.body.lane] = entry.body.role
