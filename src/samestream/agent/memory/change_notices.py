"""The one notice that tells the owner of a batch of the agent's changes to memory."""

from collections.abc import Sequence

from samestream.core.api.memory_changes import BatchCause, ChangedNote
from samestream.i18n import Phrase

MAX_DIFF_CHARS = 1000  # A longer diff is left to `memory diff`.
MAX_LISTED_NOTES = 10


class _Listing:
    """This puts each file's change on lines of its own, in the language of whoever reads it."""

    def __init__(self, notes: Sequence[ChangedNote], with_diffs: bool) -> None:
        self._notes = notes
        self._with_diffs = with_diffs

    def __str__(self) -> str:
        lines = []
        for note in self._notes[:MAX_LISTED_NOTES]:
            lines.append(str(Phrase(f"batch.{note.kind}", path=note.path, old=note.moved_from, new=note.merged_into)))
            if self._with_diffs and _shown_diff(note):
                lines.append(_shown_diff(note))
        if len(self._notes) > MAX_LISTED_NOTES:
            lines.append("…")
        return "\n".join(lines)


def of_sleep(number: int, notes: Sequence[ChangedNote], message_count: int) -> Phrase:
    return Phrase("notice.slept_and_noted", count=message_count, notes=len(notes), seq=number)


def of_batch(number: int, notes: Sequence[ChangedNote], cause: BatchCause) -> Phrase:
    """Return the notice of a batch that has no summary. That of a side turn is one line, and a turn's has its diff."""
    if cause not in ("turn", "other"):
        return Phrase("notice.distilled" if cause == "distill" else "notice.settled", notes=len(notes), seq=number)
    is_small = len(notes) <= MAX_LISTED_NOTES and sum(len(_shown_diff(note)) for note in notes) <= MAX_DIFF_CHARS
    if not is_small:
        return Phrase("notice.changed_much", seq=number, changes=_Listing(notes, with_diffs=False))
    if len(notes) == 1 and notes[0].kind in ("created", "edited"):
        return Phrase("notice.noted", path=notes[0].path, diff=notes[0].diff, seq=number)
    return Phrase("notice.changed", seq=number, changes=_Listing(notes, with_diffs=True))


def _shown_diff(note: ChangedNote) -> str:
    """Return a file's diff. The lines of a merged note are shown where they went."""
    return "" if note.kind == "merged" else note.diff
