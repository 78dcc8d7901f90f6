"""The `install_skill` action, by which a model proposes a skill."""

import os
from typing import Annotated

from msgspec import Meta

from samestream.core.entries import Changed
from samestream.core.work.authority import ActionEffect
from samestream.errors import RequestError
from samestream.home import disk
from samestream.i18n import tell
from samestream.work import file_changes, skills
from samestream.work.action import (
    Action,
    ActionContext,
    ActionDeclaration,
    ActionResult,
    RunningOrder,
    with_the_bench,
)


class InstallSkillAction(Action):
    """Propose a skill. `text` is its SKILL.md, with a name and a description in YAML front matter."""

    declaration = ActionDeclaration(
        name="install_skill", is_offered=with_the_bench, outside=False, grant=None, makes_folder=True
    )

    name: Annotated[str, Meta(pattern=r"\A[a-z0-9][a-z0-9-]{0,63}\Z")]
    text: str

    async def effect(self, action_context: ActionContext) -> ActionEffect:
        skills.description_in(self.text)
        if os.path.lexists(action_context.home.skills / self.name / "SKILL.md") or skills.described(
            action_context.home, self.name
        ):
            raise RequestError("request.skill_exists", name=self.name)
        return ActionEffect(self.declaration.name, f"install_skill {self.name}:\n{self.text}", "high")

    async def perform(self, action_context: ActionContext, running: RunningOrder) -> ActionResult:
        disk.save(path := (action_context.home.skills / self.name / "SKILL.md").resolve(), self.text)
        made = Changed(str(path), file_changes.digest(str(path)))
        return ActionResult(True, tell("work.installed", name=self.name), changed=[(made, None)])
