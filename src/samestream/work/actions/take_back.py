"""This module holds the order in which a retraction waits for the owner. No grant covers it."""

from samestream.core.entries import Retraction
from samestream.core.work.grant_rules import ActionEffect
from samestream.work.action import Action, ActionContext, ActionDeclaration, ActionResult, RunningOrder, never


class TakeBackAction(Action):
    """This carries out a retraction whose plan the owner has seen. Only the `take_back` tool asks for it."""

    declaration = ActionDeclaration(
        name="memory:take_back",
        is_offered=never,
        outside=False,
        grant=None,
        runs_between_turns=True,
        told_to_models="name",  # The plan quotes forgotten words, and those of other visits.
        may_remove_its_order=True,
        relative_arguments=("plan",),
    )

    retraction: Retraction
    message: int  # This is the first message of the turn in which the owner asked.
    plan: str
    digest: str  # It is carried out only while its plan has this digest.

    async def effect(self, action_context: ActionContext) -> ActionEffect:
        return ActionEffect(self.declaration.name, shown=self.plan, risk="high")

    async def perform(self, action_context: ActionContext, running: RunningOrder) -> ActionResult:
        return await action_context.carry_out_retraction(running.seq)
