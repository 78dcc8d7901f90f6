"""The steps of a transcript: what each side of the conversation says, made from the rows of a bench."""

from collections.abc import Sequence
from typing import TypeAlias, assert_never, cast

from msgspec import Struct
from msgspec.structs import replace

from samestream.core import entries as e
from samestream.core import kinds
from samestream.core.bench import marks
from samestream.core.bench.row_text import gloss_text, json_quoted, message_text_of
from samestream.core.fold import Bench, Row
from samestream.core.memory.persona_files import PERSONA_FILES

# These are the kinds that can be a row of a bench. A test holds the union equal to the table in `kinds.py`.
RowBody: TypeAlias = (
    e.Message | e.Turn | e.Remark | e.ToolCall | e.ToolResult | e.Reply | e.Failure | e.Opinion | e.Recall | e.Drop
    | e.Trim | e.Sleep | e.Errand | e.MemoryCommit | e.Gloss | e.Bulletin
)  # fmt: skip
ROW_KINDS = kinds.names_where(lambda kind: kind.bench in ("row", "delta", "replace", "queue", "take", "side"))

# Rows of these kinds get no step of their own. They become the calls of their remark's step.
CALL_KINDS = ("tool_call", "tool_result", "trim")


class AnsweredCall(Struct, frozen=True):
    """A tool call together with its result."""

    seq: int
    call: e.ToolCall
    result: e.ToolResult
    result_seq: int  # This is the seq of the result, or of the trim that stands in its place.


class UserStep(Struct, frozen=True):
    """Something that the model is told: a message, or an event."""

    text: str
    seq: int = 0
    pictures: tuple[bytes, ...] = ()
    is_delta: bool = False  # It is a file's change or a bulletin, which can come while an answer is being written.


class ModelStep(Struct, frozen=True):
    """Something that the model said: a reply, or a remark with its tool calls."""

    seq: int
    text: str
    native: e.Native | None = None
    maker: str = ""  # This names the model that made the calls.
    calls: tuple[AnsweredCall, ...] = ()


Step: TypeAlias = UserStep | ModelStep


def row_body(entry: e.Entry) -> RowBody | None:
    """Return the entry's body if its kind can be a row of a bench."""
    if entry.kind not in ROW_KINDS:
        return None
    return cast("RowBody | None", entry.body)


def make_steps(
    bench: Bench, done_rows: Sequence[Row], done_steps: Sequence[Step], *, has_tools: bool, vision: bool
) -> list[Step]:
    """Return the steps for a bench's rows. Its first rows, `done_rows`, have already been made into `done_steps`."""
    steps = list(done_steps)
    clock = _last_clock(done_rows)
    new_rows = bench.rows[len(done_rows) :]
    calls_by_remark = _answered_calls(new_rows)
    for row in new_rows:
        entry = row.entry
        if entry.kind == "turn":
            continue  # This only saves time, as a third of the rows are turns and their case comes last.
        body = row_body(entry)
        match body:
            case e.Message():
                steps.append(_message_step(entry, body, clock, vision))
                clock = body.clock
            case e.Reply():
                _add_reply(steps, entry, body, bench.view)
            case e.Remark() if entry.seq in calls_by_remark:
                _add_round(steps, entry, body, calls_by_remark[entry.seq], vision)
            case e.MemoryCommit() if _is_delta_shown(entry, body, has_tools):
                steps.append(UserStep(body.delta, entry.seq, is_delta=True))
            case e.Recall():
                _add_before_message(steps, UserStep(body.text, entry.seq))
            case e.Gloss():
                _add_before_message(steps, UserStep(gloss_text(body), entry.seq))
            case e.Bulletin():
                steps.append(UserStep(marks.BULLETIN.format(json_quoted(body.text)), entry.seq, is_delta=True))
            case e.Errand():
                steps.append(UserStep(body.text, entry.seq))
            case e.Opinion():
                steps.append(UserStep(marks.OPINION.format(body.model, body.text), entry.seq))
            case e.Sleep():
                steps.append(UserStep(marks.SUMMARY.format(body.text), entry.seq))
            case e.Drop():
                steps.append(UserStep(marks.DROPPED_BY_REASON[body.why].format(entry.cites[-1]), entry.seq))
            case e.Failure() if body.cause in marks.CUT_SHORT_BY_CAUSE:
                steps.append(UserStep(marks.CUT_SHORT_BY_CAUSE[body.cause], entry.seq))
            case e.ToolCall() | e.ToolResult() | e.Trim():
                pass  # They are part of their remark's step.
            case e.Turn() | e.Remark() | e.MemoryCommit() | e.Failure() | None:
                pass  # The model is told nothing of a turn, or of a row that did not meet its kind's condition above.
            case _:
                assert_never(body)

    if steps and isinstance(steps[0], ModelStep):  # Strict providers want the user to speak first.
        steps.insert(0, UserStep(marks.DROPPED_BY_REASON["window"]))
    return steps


def with_calls_as_text(step: Step) -> list[Step]:
    """Return a step with its tool calls told in words, for a model that cannot take them as calls."""
    if isinstance(step, UserStep) or not step.calls:
        return [step]
    steps: list[Step] = []
    if step.text:
        steps.append(ModelStep(step.seq, step.text))
    for answered in step.calls:
        text = f"[You called {answered.call.name} {answered.call.arguments} and got:]\n{answered.result.text}"
        steps.append(UserStep(text, answered.seq))
    return steps


def merge_neighbours(steps: list[Step]) -> list[Step]:
    """Join neighbouring steps of the same side, since some chat templates demand that the two sides alternate."""
    merged_steps: list[Step] = []
    for step in steps:
        previous = merged_steps[-1] if merged_steps else None
        if previous is None or type(previous) is not type(step):
            merged_steps.append(step)
        elif isinstance(previous, ModelStep) and previous.calls:
            merged_steps.append(step)  # The results of its calls will stand between the two.
        else:
            merged_steps[-1] = _join_steps(previous, step)
    return merged_steps


def _join_steps(first: Step, second: Step) -> Step:
    text = f"{first.text}\n\n{second.text}".rstrip()
    if isinstance(first, UserStep) and isinstance(second, UserStep):
        return replace(second, text=text, pictures=first.pictures + second.pictures)
    return replace(second, text=text)


def _last_clock(rows: Sequence[Row]) -> str:
    for row in reversed(rows):
        if isinstance(row.entry.body, e.Message):
            return row.entry.body.clock
    return ""


def _message_step(entry: e.Entry, message: e.Message, last_clock: str, vision: bool) -> UserStep:
    """Return the step for a message.

    Its time comes last, and only if it differs from the last one. Small models copy a time that comes first, or one
    that comes with every message.
    """
    is_plain = not (message.quotes or message.files or message.source)
    needs_no_marks = entry.actor == "owner" and entry.audience == "owner" and is_plain
    text = message.text if needs_no_marks else message_text_of(entry, vision)
    if message.clock != last_clock:
        text = f"{text}\n\n(sent {message.clock})"
    if not (vision and message.files):
        return UserStep(text, entry.seq)
    pictures = tuple(picture for file in message.files for picture in file.pictures)
    return UserStep(text, entry.seq, pictures)


def _add_reply(steps: list[Step], entry: e.Entry, reply: e.Reply, view: e.View) -> None:
    """Add the steps for a reply. One that the resident wrote is the line that closes a visit, and not the model's."""
    if entry.actor == "resident":
        steps.append(UserStep(marks.VISIT_ENDED, entry.seq))
        return
    # A provider's signature binds all that came before it, so that of a room's reply is invalid on another bench.
    native = reply.native if entry.bench == view.bench else None
    _add_answer(steps, ModelStep(entry.seq, reply.text, native), entry)
    if reply.stop == "interrupted":
        steps.append(UserStep(marks.CUT_SHORT_BY_CAUSE["interrupted"], entry.seq))


def _add_round(steps: list[Step], entry: e.Entry, remark: e.Remark, calls: list[AnsweredCall], vision: bool) -> None:
    """Add a round of tool calls. Its pictures follow as the user's, since not every API takes them in a result."""
    picture_steps = []
    if vision:
        picture_steps = [_picture_step(answered) for answered in calls if answered.result.pictures]
    else:
        calls = [_as_unseen(answered) if answered.result.pictures else answered for answered in calls]
    answer = ModelStep(entry.seq, remark.text, remark.native, remark.maker, tuple(calls))
    _add_answer(steps, answer, entry, picture_steps)


def _picture_step(answered: AnsweredCall) -> UserStep:
    text = marks.RESULT_PICTURES.format(name=answered.call.name, arguments=answered.call.arguments)
    return UserStep(text, answered.result_seq, answered.result.pictures)


def _as_unseen(answered: AnsweredCall) -> AnsweredCall:
    text = f"{answered.result.text}\n{marks.UNSEEN_RESULT_PICTURES}"
    return replace(answered, result=replace(answered.result, text=text))


def _add_answer(steps: list[Step], answer: ModelStep, entry: e.Entry, sequel: Sequence[Step] = ()) -> None:
    """Put an answer straight after what its request held, ahead of any deltas that came while it was being written."""
    request_seq = entry.cites[0] if entry.cites else entry.seq
    position = len(steps)
    while position > 0:
        previous = steps[position - 1]
        came_meanwhile = type(previous) is UserStep and previous.is_delta and previous.seq > request_seq
        if not came_meanwhile:
            break
        position -= 1
    steps[position:position] = [answer, *sequel]


def _add_before_message(steps: list[Step], step: UserStep) -> None:
    """Put background ahead of the message that it is for, since a small model answers whatever comes last."""
    if steps and isinstance(steps[-1], UserStep):
        steps.insert(-1, step)
    else:
        steps.append(step)


def _is_delta_shown(entry: e.Entry, version: e.MemoryCommit, has_tools: bool) -> bool:
    """Return whether a model is told of a file's change.

    One without tools hears only of the owner's edits, and of changes to the persona files.
    """
    if not version.delta:
        return False
    return has_tools or entry.actor == "owner" or version.path in PERSONA_FILES


def _answered_calls(rows: Sequence[Row]) -> dict[int, list[AnsweredCall]]:
    """Pair the calls with their results, and group them by the seq of their remark.

    A call without its result, or a result without its call, is left out, since providers refuse either.
    """
    waiting_calls: dict[int, tuple[int, e.ToolCall]] = {}
    calls_by_remark: dict[int, list[AnsweredCall]] = {}
    for row in rows:
        entry = row.entry
        if entry.kind not in CALL_KINDS:
            continue
        body = entry.body
        if entry.kind == "trim":
            body = e.ToolResult(marks.TRIMMED.format(entry.cites[1]), "done")
        if isinstance(body, e.ToolCall):
            waiting_calls[entry.seq] = (entry.cites[0], body)
        elif isinstance(body, e.ToolResult) and entry.cites[0] in waiting_calls:
            call_seq = entry.cites[0]
            remark_seq, call = waiting_calls.pop(call_seq)
            calls_by_remark.setdefault(remark_seq, []).append(AnsweredCall(call_seq, call, body, entry.seq))
    return calls_by_remark
