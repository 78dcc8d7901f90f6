"""Recording the facts and symbols that a sleep or a settle has found."""

from collections.abc import Sequence

from samestream.agent.bench.head import BenchHead
from samestream.agent.memory.note_proposals import NoteProposals
from samestream.agent.sleep.json_requester import SleepResult
from samestream.agent.symbols.visit_symbols import VisitSymbols
from samestream.core.fold import Row


class AnswerRecorder:
    """This turns a model's answer into changes to notes and symbols."""

    def __init__(self, head: BenchHead, proposals: NoteProposals, symbols: VisitSymbols) -> None:
        self._head = head
        self._proposals = proposals
        self._symbols = symbols

    def record(self, result: SleepResult, rows: Sequence[Row]) -> None:
        """Put the facts through the review, and record the symbol reports. `rows` are their evidence."""
        self._head.refresh()  # What the owner wrote while the model was thinking comes first.
        self._proposals.propose_facts(result.audience, result.answer.facts, rows)
        if self._symbols.may_change(result.audience):
            for report in result.answer.symbols:
                self._symbols.record_report(report, result.from_small_model)
