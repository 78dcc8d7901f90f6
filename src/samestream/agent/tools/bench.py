"""The tools with which the agent looks after its own context."""

from typing import Annotated

from msgspec import Meta

from samestream.agent.tools.invocation import ToolInvocation
from samestream.agent.tools.tool import Tool, ToolFacts, ToolRefusal
from samestream.core.bench import drops
from samestream.core.bench.tokens import TokenRates
from samestream.core.entries import EntryDraft
from samestream.core.fold import Row
from samestream.core.history import entry_text

LISTED_ROW_CHARS = 50  # A line of `context_ls` is about this long.
MIN_LISTED_ROWS = 5
MAX_ECHOED_IDS = 10
MAX_ECHOED_ID_CHARS = 20


class ContextLsTool(Tool):
    """List what you may drop from your view, with ids and sizes."""

    facts = ToolFacts(name="context_ls", offered="always", webhook_may_use=True, recalls_the_past=True)

    def subject(self) -> str:
        return ""

    async def run(self, invocation: ToolInvocation) -> list[EntryDraft]:
        """List the largest rows that fit the result, in the order of the bench."""
        rates = invocation.selector.rates
        rows = [row for row in drops.droppable_rows(invocation.bench, invocation.messages) if rates.of_rows([row])]
        max_rows = max(invocation.room // LISTED_ROW_CHARS, MIN_LISTED_ROWS)
        largest = sorted(rows, key=lambda row: -rates.of_rows([row]))[:max_rows]
        bench_target = invocation.selector.bench_target
        heading = f"{len(rows)} entries, {rates.of_rows(rows)} tokens. Past {bench_target} you sleep."
        if len(largest) < len(rows):
            heading += " The largest:"
        lines = [_line_for(row, rates, invocation.call.at) for row in rows if row in largest]
        return invocation.result("\n".join([heading, *lines]), [row.entry.seq for row in largest])


class ContextDropTool(Tool):
    """Drop digested entries from your view. `recall` still finds them."""

    facts = ToolFacts(name="context_drop", offered="always", webhook_may_use=False, recalls_the_past=False)

    ids: Annotated[list[int | str], Meta(description="From context_ls")]
    conclusion: Annotated[str, Meta(description="What you still need of them")]

    def subject(self) -> str:
        return ""

    async def run(self, invocation: ToolInvocation) -> list[EntryDraft]:
        """Drop the entries, or none if any id is wrong. The conclusion stays in view as part of this call."""
        rows = drops.droppable_rows(invocation.bench, invocation.messages)
        seqs_by_id = {str(row.entry.seq): row.entry.seq for row in rows if row.entry.kind != "turn"}
        ids = [str(entry_id).removeprefix("#") for entry_id in self.ids]
        wrong_ids = [entry_id[:MAX_ECHOED_ID_CHARS] for entry_id in ids if entry_id not in seqs_by_id]
        if not ids:
            wrong_ids = ["an empty list"]
        if wrong_ids:
            listed = ", ".join(wrong_ids[:MAX_ECHOED_IDS])
            raise ToolRefusal(f"Nothing was dropped, as this is not in context_ls: {listed}.")

        drop = drops.drop_chosen(rows, [seqs_by_id[entry_id] for entry_id in ids])
        freed = invocation.selector.rates.of_rows(row for row in rows if row.entry.seq in drop.cites)
        return [EntryDraft(drop.body, "agent", drop.cites), *invocation.result(f"Dropped about {freed} tokens.")]


class SleepTool(Tool):
    """Once you have answered, replace the finished turns by a summary and notes."""

    facts = ToolFacts(name="sleep", offered="always", webhook_may_use=False, recalls_the_past=False)

    def subject(self) -> str:
        return ""

    async def run(self, invocation: ToolInvocation) -> list[EntryDraft]:
        invocation.request_sleep()
        return invocation.result("You will sleep when this turn ends. Answer the owner first.")


def _line_for(row: Row, rates: TokenRates, now: int) -> str:
    """Describe a row for `context_ls`: its id, kind, age, tokens and first few words."""
    entry = row.entry
    opening = " ".join(entry_text.describe(entry)[:80].split())[:28]
    return f"{entry.seq} {entry.kind} {_age(now - entry.at)} {rates.of_rows([row])}t {opening}"


def _age(milliseconds: int) -> str:
    """Write an age in the largest unit of which it has at least two."""
    minutes = max(milliseconds, 0) // 60_000
    hours = minutes // 60
    days = hours // 24
    if hours < 2:
        return f"{minutes}m"
    if days < 2:
        return f"{hours}h"
    return f"{days}d"
