"""The tools that appear where there is more than one model."""

from samestream.agent.tools.tool import Tool, ToolInvocation, ToolRefusal
from samestream.core.entries import EntryDraft
from samestream.core.text import clipped
from samestream.models.wire import ModelError


class ConsultTool(Tool):
    """Ask another model for a second opinion. It sees none of this talk, so give it all that it needs."""

    question: str
    model: str = ""

    async def wait(self, use: ToolInvocation) -> list[EntryDraft]:
        try:
            answer = await use.consult(use.call, use.context.secrets.scrub(self.question), self.model)
        except ModelError as error:
            raise ToolRefusal(f"No answer came ({error.cause}).") from error
        return use.done(clipped(answer, use.room))


class SwitchModelTool(Tool):
    """Hand the rest of this turn to a model that suits it better."""

    model: str
    reason: str

    def run(self, use: ToolInvocation) -> list[EntryDraft]:
        allowed = [each.role for each in use.context.choices("chat", use.audience)]
        if self.model not in allowed:
            raise ToolRefusal(f"The models that may see this talk are: {', '.join(allowed)}.")
        use.context.asked_for = self.model
        return use.done(f"The next step goes to {self.model}, if it can be had.")
