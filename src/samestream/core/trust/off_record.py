"""This module gives the terms on which a lane goes off the record, and those on which it comes back."""

from msgspec.structs import replace

from samestream.core.entries import Contract, Visit
from samestream.core.trust import contracts
from samestream.core.trust.visits import VisitState


def terms_off_record(earlier: VisitState) -> Visit:
    """Return the terms of an `instant` visit that follows `earlier`. They are in no way wider than its own."""
    asked = earlier.terms.contract
    instant = contracts.PRESETS["instant"]
    contract = replace(
        instant,
        ttl_minutes=min(instant.ttl_minutes, asked.ttl_minutes),
        token_budget=asked.token_budget,
        local_only=asked.local_only,
        model=asked.model,
    )
    terms = earlier.terms
    return Visit(contract, terms.lane, revoked=terms.revoked, device=terms.device, off_record=earlier.view.visit)


def terms_back_on_record(earlier: VisitState, is_revoked: bool) -> Visit:
    """Return the terms that go on with `earlier` and its bench, unless the lane's trust `is_revoked` by now."""
    is_same_trust = is_revoked == earlier.terms.revoked
    # A bench that was never opened has not had its bound applied, and one that was wrapped up is not gone on with.
    is_under_way = (earlier.spoke or earlier.terms.takes_over) and earlier.close_reason != "phrase"
    return replace(earlier.terms, revoked=is_revoked, held=False, takes_over=is_same_trust and is_under_way)


def means_going_back(asked: Contract, earlier: Contract) -> bool:
    """Return whether an owner who is off the record asks for the `earlier` terms.

    The bare name of their scope counts, since taking it as the whole preset would undo what the owner had narrowed.
    """
    return asked in (earlier, contracts.PRESETS[earlier.scope])
