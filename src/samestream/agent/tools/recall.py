"""The tool with which the agent searches its notes and the history."""

from typing import Annotated

from msgspec import Meta

from samestream.agent.tools.invocation import ToolInvocation
from samestream.agent.tools.tool import MAX_SUBJECT_CHARS, Tool, ToolFacts
from samestream.core.api.recall import RecallRequest
from samestream.core.entries import EntryDraft
from samestream.core.recall.search_limits import MAX_HIT_NEIGHBOURS, TOOL_RECALL_HITS
from samestream.core.turn.call_order import CallTraits
from samestream.home.config import Config

Day = Annotated[str, Meta(description="YYYY-MM-DD")]
OTHER_WORDINGS = "3 to 6 guesses at the words used back then: synonyms, likely answers, examples, other languages"
STILL_INDEXING = "[The notes are still being indexed, so this search is incomplete. Say so if it matters.]\n"


class RecallTool(Tool):
    """Search your notes and the whole history by words, not meaning. Later hits may only lie near a match."""

    facts = ToolFacts(name="recall", offered="always", webhook_may_use=True, recalls_the_past=True)
    extra_arguments = ("around",)

    query: Annotated[str, Meta(description="The question, with its names and dates")]
    also: Annotated[tuple[str, ...], Meta(description=OTHER_WORDINGS)] = ()
    since: Day = ""
    until: Day = ""
    around: Annotated[int, Meta(ge=0, le=MAX_HIT_NEIGHBOURS, description="Messages to show on each side")] = 0

    @classmethod
    def mend_arguments(cls, arguments: dict[str, object]) -> dict[str, object]:
        """Take either `query` or `also` as one wording or as a list of them. The first of all is the query."""
        wordings = [*_as_wordings(arguments.get("query")), *_as_wordings(arguments.get("also"))]
        if not wordings:
            return arguments
        return arguments | {"query": wordings[0], "also": wordings[1:]}

    def traits(self, config: Config) -> CallTraits:
        return CallTraits(only_looks=True)

    def subject(self) -> str:
        return self.query[:MAX_SUBJECT_CHARS]

    async def run(self, invocation: ToolInvocation) -> list[EntryDraft]:
        request = RecallRequest(self.query, TOOL_RECALL_HITS, self.since, self.until, self.around, self.also)
        sees_notes = invocation.reach.for_lookup().notes and not invocation.live_visit.state.is_public
        is_complete = not sees_notes or await invocation.memory_files.catch_up(if_quick=True)
        warning = "" if is_complete else STILL_INDEXING
        text, sources = await invocation.lookups.search(request, invocation.messages, invocation.room - len(warning))
        return invocation.result(warning + text, sources)


def _as_wordings(value: object) -> list[object]:
    """Return an argument as a list. A number, such as a year, is a wording too."""
    values = value if isinstance(value, list) else [value]
    return [str(wording) if type(wording) in (int, float) else wording for wording in values if wording is not None]
