"""The tools with which the agent looks after its own context."""

from typing import Annotated

from msgspec import Meta

from samestream.agent.recall import lookups
from samestream.agent.tools.tool import Tool, ToolInvocation, ToolRefusal
from samestream.core import limits
from samestream.core.api.recall import RecallRequest
from samestream.core.bench import drops
from samestream.core.entries import EntryDraft
from samestream.core.fold import Row
from samestream.core.history import entry_text

Day = Annotated[str, Meta(description="YYYY-MM-DD")]


class RecallTool(Tool):
    """Search your notes and the whole history by words, not synonyms. Later hits may only lie near a match."""

    query: str
    since: Day = ""
    until: Day = ""
    around: Annotated[int, Meta(ge=0, le=limits.NEIGHBOURS, description="Messages to show on each side")] = 0

    def run(self, use: ToolInvocation) -> list[EntryDraft]:
        search = RecallRequest(self.query, 10, self.since, self.until, self.around)
        return use.done(*lookups.asked(use.context, search, use.messages, use.room))


class ContextLsTool(Tool):
    """List what is in your view and may be dropped: id, kind, age and tokens."""

    def run(self, use: ToolInvocation) -> list[EntryDraft]:
        rows = [row for row in drops.optional(use.context.live_visit.bench, use.messages) if use.rates.of_rows([row])]
        heading = f"{len(rows)} entries, {use.rates.of_rows(rows)} tokens. Past {use.context.bench_target} you sleep."
        largest = sorted(rows, key=lambda row: -use.rates.of_rows([row]))[: max(use.room // 50, 5)]
        listed = [_listed(row, use) for row in rows if row in largest]
        return use.done(
            "\n".join([heading + " The largest:" * (len(largest) < len(rows)), *listed]),
            [row.entry.seq for row in largest],
        )


class ContextDropTool(Tool):
    """Drop entries that you have digested from your view. They can still be recalled."""

    ids: Annotated[list[int | str], Meta(description="From context_ls")]
    conclusion: Annotated[str, Meta(description="What you still need of them")]

    def run(self, use: ToolInvocation) -> list[EntryDraft]:
        """The conclusion stays in view as part of this call."""
        rows = drops.optional(use.context.live_visit.bench, use.messages)
        allowed = {str(row.entry.seq): row.entry.seq for row in rows if row.entry.kind != "turn"}
        given = [str(each).removeprefix("#") for each in self.ids]
        if wrong := [each[:20] for each in given if each not in allowed] or ["an empty list"] * (not given):
            raise ToolRefusal(f"Nothing was dropped, as this is not in context_ls: {', '.join(wrong[:10])}.")
        drop = drops.let_go(rows, [allowed[each] for each in given])
        freed = use.rates.of_rows(row for row in rows if row.entry.seq in drop.cites)
        return [EntryDraft(drop.body, "agent", drop.cites), *use.done(f"Dropped about {freed} tokens.")]


class SleepTool(Tool):
    """Once you have answered, replace the finished turns by a summary and notes."""

    def run(self, use: ToolInvocation) -> list[EntryDraft]:
        return use.done("You will sleep when this turn ends. Answer the owner first.")


def _listed(row: Row, use: ToolInvocation) -> str:
    entry, minutes = row.entry, max(use.call.at - row.entry.at, 0) // 60_000
    age = f"{minutes}m" if minutes < 120 else f"{minutes // 60}h" if minutes < 2880 else f"{minutes // 1440}d"
    opening = " ".join(entry_text.describe(entry)[:80].split())[:28]
    return f"{entry.seq} {entry.kind} {age} {use.rates.of_rows([row])}t {opening}"
