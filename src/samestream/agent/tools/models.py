"""The tools that appear where there is more than one model."""

from collections.abc import Sequence

from samestream.agent.tools.invocation import ToolInvocation
from samestream.agent.tools.tool import Tool, ToolFacts, ToolOffer, ToolRefusal
from samestream.core.entries import EntryDraft
from samestream.core.text import clip_text
from samestream.models.model_error import ModelError


class ConsultTool(Tool):
    """Ask another model for a second opinion. It sees none of this talk."""

    facts = ToolFacts(name="consult", offered="with_several_models", webhook_may_use=True, recalls_the_past=False)

    question: str
    model: str = ""

    @classmethod
    def argument_descriptions(cls, offer: ToolOffer) -> dict[str, str]:
        return {"model": _one_of(offer.models)}

    def subject(self) -> str:
        return ""

    async def run(self, invocation: ToolInvocation) -> list[EntryDraft]:
        """Return the other model's answer, cut to fit the result."""
        try:
            answer = await invocation.consult(invocation.call, invocation.settings.redact(self.question), self.model)
        except ModelError as error:
            raise ToolRefusal(f"No answer came ({error.cause}).") from error
        return invocation.result(clip_text(answer, invocation.room))


class SwitchModelTool(Tool):
    """Hand the rest of this turn to a model that suits it better."""

    facts = ToolFacts(name="switch_model", offered="with_several_models", webhook_may_use=True, recalls_the_past=False)

    model: str
    reason: str

    @classmethod
    def argument_descriptions(cls, offer: ToolOffer) -> dict[str, str]:
        return {"model": _one_of(offer.models)}

    def subject(self) -> str:
        return ""

    async def run(self, invocation: ToolInvocation) -> list[EntryDraft]:
        """Name the model for the turn's next steps, if it may see this talk."""
        allowed = [candidate.role for candidate in invocation.selector.candidates("chat", invocation.audience)]
        if self.model not in allowed:
            raise ToolRefusal(f"The models that may see this talk are: {', '.join(allowed)}.")
        invocation.selector.agents_choice = self.model
        return invocation.result(f"The next step goes to {self.model}, if it can be had.")


def _one_of(models: Sequence[str]) -> str:
    return f"One of: {', '.join(models)}"
