"""This module holds the `install_skill` action, by which a model proposes a skill."""

import os
from typing import Annotated

from msgspec import Meta

from samestream.core.entries import Changed
from samestream.core.work.grant_rules import ActionEffect
from samestream.errors import RequestError
from samestream.home import disk
from samestream.i18n import tell
from samestream.work import skills
from samestream.work.action import (
    Action,
    ActionContext,
    ActionDeclaration,
    ActionResult,
    RunningOrder,
    if_bench_is_kept,
)
from samestream.work.undo.copies import digest_of


class InstallSkillAction(Action):
    """Propose a SKILL.md, with name and description in its front matter."""

    declaration = ActionDeclaration(
        name="install_skill", is_offered=if_bench_is_kept, outside=False, grant=None, makes_folder=True
    )

    name: Annotated[str, Meta(pattern=r"\A[a-z0-9][a-z0-9-]{0,63}\Z")]
    text: str

    async def effect(self, action_context: ActionContext) -> ActionEffect:
        """Show the whole text, which later turns will follow. A skill that exists is never replaced."""
        home = action_context.home
        # This refuses a text that has no description.
        skills.parse_description(self.text)
        # A broken link is not a skill, but writing through it would put the file somewhere else.
        if os.path.lexists(home.skills / self.name / "SKILL.md") or skills.load(home, self.name):
            raise RequestError("request.skill_exists", name=self.name)
        return ActionEffect(self.declaration.name, shown=f"install_skill {self.name}:\n{self.text}", risk="high")

    async def perform(self, action_context: ActionContext, running: RunningOrder) -> ActionResult:
        """Write the file, and record it as new so that an undo removes it."""
        path = (action_context.home.skills / self.name / "SKILL.md").resolve()
        disk.save_keeping_format(path, self.text)
        record = Changed(str(path), after=digest_of(str(path)))
        text = tell("work.installed", name=self.name)
        return ActionResult(ok=True, text=text, created=[record])
