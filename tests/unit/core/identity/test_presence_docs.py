"""The docs show the table of presence that the code runs on."""

from samestream.core.identity import presence
from support.paths import DOCS
from support.state_diagrams import diagram


def test_the_docs_show_the_presence_table():
    page = (DOCS / "architecture.md").read_text()
    assert diagram({state: rule.moves for state, rule in presence.TABLE.items()}) in page
    assert len(presence.TABLE) == 7
    for state, rule in presence.TABLE.items():
        assert f"| {state} | {', '.join(sorted(rule.allows))} |" in page
