"""The tool with which the agent reports what was done with a shared symbol, or looks one up."""

from typing import Annotated

from msgspec import Meta, convert
from msgspec.structs import asdict

from samestream.agent.tools.invocation import ToolInvocation
from samestream.agent.tools.tool import MAX_SUBJECT_CHARS, Tool, ToolFacts, ToolRefusal
from samestream.core.entries import EntryDraft, EvidenceType
from samestream.core.symbols import forms, prompt_lines
from samestream.core.symbols.lifecycle import SymbolState
from samestream.core.symbols.reports import SymbolReport
from samestream.home.clock import now

MAX_HISTORY_EVENTS = 8  # A lookup shows this many of a symbol's latest events.
# The model is told this of a report that does not count.
WEAKNESSES = {
    "unquoted": "nobody said those words in your view",
    "not_owner": "those words are not the owner's",
    "formless": "that message neither holds the form nor answers the turn that does",
    "small_model": "it waits for the owner",
}


class SymbolTool(Tool):
    """Report what was just done with an emoji, nickname or in-joke that has, or may get, a meaning private to you two.
    Not for ordinary emoji, sarcasm or others' words. With `form` alone, get its meaning and where it came from."""

    facts = ToolFacts(name="symbol", offered="with_symbols", webhook_may_use=False, recalls_the_past=False)

    form: str
    type: Annotated[EvidenceType, Meta(description="A correction gives another meaning")] = "assistant_proposal"
    quote: Annotated[str, Meta(description="The exact words")] = ""
    propositional: Annotated[str, Meta(description="What it means")] = ""
    affective: str = ""
    pragmatic: str = ""
    relational: str = ""
    positive_affect: bool = False
    user_designated_symbol: bool = False

    def subject(self) -> str:
        return self.form[:MAX_SUBJECT_CHARS]

    async def run(self, invocation: ToolInvocation) -> list[EntryDraft]:
        """Record any report, and say what the symbol means. A bare lookup also gets its history."""
        is_report = self.quote or self.propositional or self.type != "assistant_proposal"
        outcome = self._report(invocation) if is_report else ""
        key = forms.key_of(self.form)
        symbol = invocation.symbols.get(key)
        if outcome and invocation.side_turn:
            return invocation.result(outcome)
        if not symbol or not symbol.signs:
            unknown = "There is no such symbol. Anything you say of its origin is only a guess."
            return invocation.result(f"{outcome} {unknown}" if outcome else unknown)
        if outcome:
            meaning = prompt_lines.meaning_line(symbol, now())
            return invocation.result(f"{outcome} {meaning}", invocation.symbols.sources_of([key]))
        return invocation.result(_history_of(symbol)[: invocation.room], symbol.signs)

    def _report(self, invocation: ToolInvocation) -> str:
        """Record this call as a report, and say what came of it."""
        symbols = invocation.symbols
        if not symbols.may_change(invocation.audience):
            raise ToolRefusal("No symbol can change in a turn that has drawn on private memory.")
        if not forms.is_form(" ".join(self.form.split())):
            raise ToolRefusal(f"A form is an emoji or a few words, of at most {forms.MAX_FORM_CHARS} characters.")
        fields = asdict(self)
        for name, value in fields.items():
            if isinstance(value, str):
                fields[name] = invocation.settings.redact(value)
        report = convert(fields, SymbolReport)
        if invocation.side_turn:
            invocation.side_turn.symbol_reports.append(report)
            return "It is recorded when you have finished."
        sign = symbols.record_report(report)
        if not sign:
            return "Nothing new was recorded."
        if sign.weakness:
            return f"This counts for nothing: {WEAKNESSES[sign.weakness]}."
        symbol = symbols.get(forms.key_of(self.form))
        assert symbol
        return "Recorded." if symbol.is_meaning_checked else "Recorded, but it needs a meaning before it can be used."


def _history_of(symbol: SymbolState) -> str:
    """Describe a symbol, where it came from, and the latest events that counted."""
    events = [event for event in symbol.events if not event.weakness and event.type != "forgotten"]
    lines = []
    for event in events[-MAX_HISTORY_EVENTS:]:
        detail = event.interpretation or event.quote
        lines.append(f"#{event.cites[0]} {symbol.dates[event.seq]} {event.actor} {event.type}: {detail}")
    return "\n".join([prompt_lines.meaning_line(symbol, now()), prompt_lines.origin_line(symbol), *lines])
