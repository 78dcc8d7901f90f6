"""Committing the changes to notes and symbols that a sleep or a settle has drafted."""

from samestream.agent.memory.memory_files import MemoryFiles
from samestream.agent.sleep.sleep_requester import SleepResult
from samestream.agent.symbols.visit_symbols import VisitSymbols
from samestream.core.entries import Entry
from samestream.errors import FileError
from samestream.models.model_error import ModelError


class AnswerRecorder:
    """This makes all of a model's changes, or none."""

    def __init__(self, memory_files: MemoryFiles, symbols: VisitSymbols) -> None:
        self._memory_files = memory_files
        self._symbols = symbols

    def record(self, result: SleepResult) -> list[Entry]:
        """Commit the changes and return the new versions. Raise `ModelError` if they cannot be made."""
        self._memory_files.commit_hand_edits()
        if result.drafts.is_overtaken():
            raise ModelError("edited")  # What the owner wrote while the model was thinking comes first.
        try:
            new_versions = result.drafts.commit()
        except FileError as error:
            raise ModelError("unwritable", str(error)) from error
        if self._symbols.may_change(result.audience):
            for report in result.answer.symbols:
                self._symbols.record_report(report, result.from_small_model)
        return new_versions
