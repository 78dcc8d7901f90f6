"""The tool with which the agent reports what was done with a shared symbol, or looks one up."""

from typing import Annotated

from msgspec import Meta, convert
from msgspec.structs import asdict

from samestream.agent.symbols import visit_symbols
from samestream.agent.tools.tool import Tool, ToolInvocation, ToolRefusal
from samestream.core.entries import EntryDraft, EvidenceType
from samestream.core.symbols import forms, glossary
from samestream.core.symbols.reports import SymbolReport
from samestream.home.clock import now

EVENTS = 8  # the latest, of a lookup
WEAKNESSES = {
    "unquoted": "nobody said those words in your view",
    "not_owner": "those words are not the owner's",
    "formless": "that message neither holds the form nor answers the turn that does",
    "small_model": "it waits for the owner",
}


class SymbolTool(Tool):
    """Report what was just done with an emoji, nickname or in-joke that has, or may get, a meaning private to you two.
    Not for ordinary emoji, sarcasm or others' words. With `form` alone, get its meaning and where it came from."""

    form: str
    type: Annotated[EvidenceType, Meta(description="A correction gives another meaning")] = "assistant_proposal"
    quote: Annotated[str, Meta(description="The exact words")] = ""
    propositional: Annotated[str, Meta(description="What it means")] = ""
    affective: str = ""
    pragmatic: str = ""
    relational: str = ""
    positive_affect: bool = False
    user_designated_symbol: bool = False

    def run(self, use: ToolInvocation) -> list[EntryDraft]:
        context, key, told = use.context, forms.key(self.form), []
        if self.quote or self.propositional or self.type != "assistant_proposal":
            if not visit_symbols.may_change(context, use.audience):
                raise ToolRefusal("No symbol can change in a turn that has drawn on private memory.")
            if not forms.is_form(" ".join(self.form.split())):
                raise ToolRefusal(f"A form is an emoji or a few words, of at most {forms.LONGEST} characters.")
            given = {name: context.secrets.scrub(x) if isinstance(x, str) else x for name, x in asdict(self).items()}
            sign = visit_symbols.report(context, convert(given, SymbolReport))
            weak = sign and sign.weakness and f"This counts for nothing: {WEAKNESSES[sign.weakness]}."
            unsure = sign and not weak and not context.writer.symbol_store.known[key].sure
            told = [
                "Recorded, but it needs a meaning before it can be used."
                if unsure
                else weak or ("Recorded." if sign else "Nothing new was recorded.")
            ]
        if not (life := context.writer.symbol_store.known.get(key)) or not life.signs:
            return use.done(
                " ".join([*told, "There is no such symbol. Anything you say of its origin is only a guess."])
            )
        if told:
            return use.done(
                f"{told[0]} {glossary.line(life, now())}", glossary.sources(context.writer.symbol_store.known, [key])
            )
        events = [each for each in life.events if not each.weakness and each.type != "forgotten"][-EVENTS:]
        lines = [f"#{e.cites[0]} {life.dates[e.seq]} {e.actor} {e.type}: {e.interpretation or e.quote}" for e in events]
        text = "\n".join([glossary.line(life, now()), glossary.origin(life), *lines])
        return use.done(text[: use.room], life.signs)
