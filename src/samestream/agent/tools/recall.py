"""The tool with which the agent searches its notes and the history."""

from typing import Annotated

from msgspec import Meta

from samestream.agent.tools.invocation import ToolInvocation
from samestream.agent.tools.tool import MAX_SUBJECT_CHARS, Tool, ToolFacts
from samestream.core.api.recall import RecallRequest
from samestream.core.entries import EntryDraft
from samestream.core.recall.search_limits import MAX_HIT_NEIGHBOURS, TOOL_RECALL_HITS

Day = Annotated[str, Meta(description="YYYY-MM-DD")]


class RecallTool(Tool):
    """Search your notes and the whole history by words, not synonyms. Later hits may only lie near a match."""

    facts = ToolFacts(name="recall", offered="always", webhook_may_use=True, recalls_the_past=True)

    query: str
    since: Day = ""
    until: Day = ""
    around: Annotated[int, Meta(ge=0, le=MAX_HIT_NEIGHBOURS, description="Messages to show on each side")] = 0

    def subject(self) -> str:
        return self.query[:MAX_SUBJECT_CHARS]

    async def run(self, invocation: ToolInvocation) -> list[EntryDraft]:
        request = RecallRequest(self.query, TOOL_RECALL_HITS, self.since, self.until, self.around)
        text, sources = invocation.lookups.search(request, invocation.messages, invocation.room)
        return invocation.result(text, sources)
