"""The transcript: a bench as a conversation that any strict provider accepts.

It has one system text at the start. Events are told as the user's text, every tool call has its result, and the two
sides alternate. Each module in `models/` then gives it one provider's shape.
"""

from collections.abc import Sequence

from msgspec import Struct

from samestream.core import entries as e
from samestream.core.bench import marks
from samestream.core.bench.contents import is_at_step_limit
from samestream.core.bench.steps import CALL_KINDS, Step, make_steps, merge_neighbours, with_calls_as_text
from samestream.core.fold import Bench, Row
from samestream.core.memory.persona_files import PERSONA_FILES

# This is the version of the code that turns a bench into a request. Raise it whenever the same bench would give other
# bytes, whether the change is in this folder or in a provider's module.
RENDERER = 1


class Transcript(Struct, frozen=True):
    """All that a request says to a model, in no provider's shape yet."""

    system: str
    tools: tuple[e.ToolSpec, ...]
    steps: list[Step]
    rewritten: int  # See `Bench.rewritten`.
    schema: str = ""  # This is a JSON schema that the provider makes the answer follow.
    # These are the steps before neighbours were merged, each with the seq of its own entry.
    unmerged_steps: Sequence[Step] = ()
    forbids_calls: bool = False  # The tools are there only to keep the cached start of the prompt the same.


class TranscriptCache(Struct, frozen=True):
    """A transcript and what it was made of. Going on from it gives the same as beginning anew, and is quicker."""

    bench: Bench
    target: e.Target
    transcript: Transcript

    def leads_to(self, bench: Bench, target: e.Target) -> bool:
        """Return whether the transcript of that bench is this one with more steps added."""
        if not self.transcript.tools:
            return False  # Its calls may have been turned into text.
        if self.target != target or self.bench.view != bench.view:
            return False
        row_count = len(self.bench.rows)
        if bench.rows[:row_count] != self.bench.rows:
            return False
        # A new call or result may belong to a step that this transcript has already made.
        return not any(row.entry.kind in CALL_KINDS for row in bench.rows[row_count:])


def transcribe(bench: Bench, target: e.Target, earlier: TranscriptCache | None = None) -> Transcript:
    """Return the bench as a conversation for that model. An `earlier` transcript only saves time."""
    instructions = _instructions_of(bench)
    errand = _errand_of(bench)
    # A side request that leaves out the first rows cannot use the provider's cache, so tools that it does not
    # call would only add cost.
    goes_without_tools = errand is not None and errand.first != 0 and not errand.with_tools
    has_tools = target.tools and not goes_without_tools

    done_rows: Sequence[Row] = ()
    done_steps: Sequence[Step] = ()
    if has_tools and earlier and earlier.leads_to(bench, target):
        done_rows = earlier.bench.rows
        done_steps = earlier.transcript.unmerged_steps
    steps = make_steps(bench, done_rows, done_steps, has_tools=has_tools, vision=target.vision)
    if not has_tools:
        steps = [text_step for step in steps for text_step in with_calls_as_text(step)]

    return Transcript(
        system=_system_text(bench, instructions, has_tools=has_tools),
        tools=instructions.tools if has_tools else (),
        steps=merge_neighbours(steps),
        rewritten=bench.rewritten,
        schema=errand.schema if errand else "",
        unmerged_steps=steps,
        forbids_calls=bool(errand.schema) if errand else is_at_step_limit(bench),
    )


def _instructions_of(bench: Bench) -> e.Instructions:
    """Return the bench's head, or an empty one if it has none."""
    if bench.instructions and isinstance(bench.instructions.body, e.Instructions):
        return bench.instructions.body
    return e.Instructions(text="", tool_text="", tools=())


def _errand_of(bench: Bench) -> e.Errand | None:
    """Return the question that ends the bench, if this is a side request."""
    last_body = bench.rows[-1].entry.body if bench.rows else None
    return last_body if isinstance(last_body, e.Errand) else None


def _system_text(bench: Bench, instructions: e.Instructions, *, has_tools: bool) -> str:
    """Return the system prompt. The index of notes is left out for a model that has no tools to read them with."""
    sections = [instructions.text]
    if has_tools:
        sections.append(instructions.tool_text)
    sections += _persona_sections(bench, instructions)
    if has_tools and instructions.index:
        sections.append(f"<silt>\n{instructions.index}\n</silt>")
    if instructions.symbols:
        sections.append(marks.SYMBOLS.format("\n".join(instructions.symbols.values())))
    if bench.manner and isinstance(bench.manner.body, e.Manner):
        sections.append(marks.MANNER.format(bench.manner.body.text))
    return "\n\n".join(filter(None, sections))


def _persona_sections(bench: Bench, instructions: e.Instructions) -> list[str]:
    """Return each persona file in tags. The main bench has their versions, and any other has copies in its head."""
    version_texts = {file.body.path: file.body.text for file in bench.files if isinstance(file.body, e.MemoryCommit)}
    texts = version_texts or instructions.files
    return [f"<{name}>\n{texts[name]}\n</{name}>" for name in PERSONA_FILES if texts.get(name)]
