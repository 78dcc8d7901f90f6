"""What the opening of a visit puts on the ledger."""

from unittest.mock import Mock

from samestream.resident.trust.visit_manager import VisitManager
from support.entry_builders import contract


def test_an_unattended_visit_stores_no_manner_where_an_erase_cannot_reach():
    writer = Mock(next_seq=5)
    manager = VisitManager(writer, Mock(), Mock(), Mock(), Mock(), on_closing=Mock())
    manager.open_unattended(contract(manner="Go slowly."), before=[], within=[])
    _, drafts = writer.append.call_args.args
    assert drafts[0].body.contract == contract()
