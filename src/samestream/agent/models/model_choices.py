"""What the ledger says of the choice of model, for all visits."""

from samestream.core.entries import ModelChoice, Preference
from samestream.ledger.store import Ledger


class ModelChoices:
    def __init__(self, ledger: Ledger) -> None:
        self.last_asked: ModelChoice | None = ledger.latest_body(ModelChoice)
        self.preferred: dict[int, str | None] = {  # the owner's choice, by lane
            entry.body.lane: entry.body.role for entry in ledger.every(Preference) if isinstance(entry.body, Preference)
        }
