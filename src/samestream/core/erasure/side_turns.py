"""The side turns that an erase takes. A side turn is the rounds of tool calls of a sleep, a settle or a distill."""

from samestream.core import kinds
from samestream.core.entries import Candidate, Entry, Errand

# The candidates of a side turn come after its last round, and before the next entry of any of these kinds.
ENDING_KINDS = ("settle", "sleep", "distill", "setback", "turn", "remark", "reply")


class SideTurns:
    """This gathers each side turn's entries. They go together, as a later step may put what goes in other words."""

    def __init__(self) -> None:
        self._steps: dict[int, dict[int, str]] = {}  # Under each errand's seq, this has the kind of each of its steps.
        self._going: set[int] = set()
        self._under_way = 0  # This is the errand of the side turn that the pass has reached, if any.

    def add(self, entry: Entry) -> bool:
        """Look at the next entry, and return whether it is a step of a side turn."""
        if entry.kind == "errand":
            self._steps[entry.seq] = {}
            self._under_way = entry.seq if isinstance(entry.body, Errand) and entry.body.with_tools else 0
        is_step = entry.bench in self._steps and kinds.of(entry).erase in ("turn", "round")
        if is_step and entry.body:
            self._steps[entry.bench][entry.seq] = entry.kind
        elif self._under_way and _only_records_a_step(entry):
            self._steps[self._under_way][entry.seq] = entry.kind
        elif entry.kind in ENDING_KINDS:
            self._under_way = 0
        return is_step

    def take(self, errand_seq: int) -> None:
        """Have the side turn of that errand go. Any other number is passed over."""
        self._going.add(errand_seq)

    def gone_steps(self) -> dict[int, str]:
        """Return the kind of each step that goes, by its seq."""
        return {seq: kind for errand_seq in self._going for seq, kind in self._steps.get(errand_seq, {}).items()}


def _only_records_a_step(entry: Entry) -> bool:
    """Return whether an entry is a candidate of the agent's, other than a question with sources of its own.

    Such a candidate may hold a wording that a later step replaced, and that no version shows.
    """
    body = entry.body
    return isinstance(body, Candidate) and entry.actor == "agent" and not (body.verdict == "wait" and entry.cites)
