"""The tools that appear where there is more than one model."""

from samestream.agent.tools.tool import Refused, Tool, Use
from samestream.core.entries import Draft
from samestream.core.text import clipped
from samestream.models.wire import ModelError


class Consult(Tool):
    """Ask another model for a second opinion. It sees none of this talk, so give it all that it needs."""

    question: str
    model: str = ""

    async def wait(self, use: Use) -> list[Draft]:
        try:
            answer = await use.consult(use.call, use.setting.secrets.scrub(self.question), self.model)
        except ModelError as error:
            raise Refused(f"No answer came ({error.cause}).") from error
        return use.done(clipped(answer, use.room))


class SwitchModel(Tool):
    """Hand the rest of this turn to a model that suits it better."""

    model: str
    reason: str

    def run(self, use: Use) -> list[Draft]:
        allowed = [each.role for each in use.setting.choices("chat", use.audience)]
        if self.model not in allowed:
            raise Refused(f"The models that may see this talk are: {', '.join(allowed)}.")
        use.setting.asked_for = self.model
        return use.done(f"The next step goes to {self.model}, if it can be had.")
