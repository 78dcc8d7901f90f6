"""Skills: folders of skills/ with a SKILL.md, whose front matter says what each is for."""

import os
import re
from contextlib import suppress
from typing import Annotated, ClassVar

from msgspec import Meta

from samestream.core.entries import Changed
from samestream.core.memory import notes
from samestream.core.text import paired
from samestream.core.work.authority import ActionEffect
from samestream.errors import RequestError, SamestreamError
from samestream.home import disk
from samestream.home.folder import Home
from samestream.i18n import tell
from samestream.work import file_changes
from samestream.work.action import Action, ActionContext, ActionResult, RunningOrder

LARGEST, MOST = 200_000, 1000  # bytes of a SKILL.md; skills


def names(home: Home) -> list[str]:
    with suppress(OSError):
        return sorted(
            each.name
            for each in os.scandir(home.skills)
            if each.is_dir() and each.name.isprintable() and each.name[0] != "."
        )[:MOST]
    return []


def described(home: Home, name: str) -> tuple[str, str] | None:
    """The path of its file in the home, and its description or what is wrong with it. None if it is no skill."""
    with suppress(OSError):
        for file in [
            each for each in (home.skills / name).iterdir() if each.name.lower() == "skill.md" and each.is_file()
        ]:
            path = f"skills/{name}/{file.name}"
            try:
                return path, _description(disk.read_text(file) or "" if file.stat().st_size <= LARGEST else "")
            except SamestreamError as error:
                return path, str(error).replace(f"{home.path}/", "")
    return None


class InstallSkillAction(Action):
    """Propose a skill. `text` is its SKILL.md, with a name and a description in YAML front matter."""

    outside: ClassVar[bool] = False
    name: Annotated[str, Meta(pattern=r"\A[a-z0-9][a-z0-9-]{0,63}\Z")]
    text: str

    async def effect(self, action_context: ActionContext) -> ActionEffect:
        _description(self.text)
        if os.path.lexists(action_context.home.skills / self.name / "SKILL.md") or described(
            action_context.home, self.name
        ):
            raise RequestError("request.skill_exists", name=self.name)
        return ActionEffect("install_skill", f"install_skill {self.name}:\n{self.text}", "high")

    async def perform(self, action_context: ActionContext, running: RunningOrder) -> ActionResult:
        disk.save(path := (action_context.home.skills / self.name / "SKILL.md").resolve(), self.text)
        made = Changed(str(path), file_changes.digest(str(path)))
        return ActionResult(True, tell("work.installed", name=self.name), changed=[(made, None)])


def _description(text: str) -> str:
    """Many a description has a colon and no quotes, which is not YAML, so a plain line is taken as it stands."""
    import yaml

    front = notes.front_matter(text.lstrip("\ufeff").replace("\r\n", "\n"))[:10_000]
    if plain := re.search(r"(?im)^description:[ \t]*([^\s\"'|>].*(?:\n[ \t]+\S.*)*)", front):
        return " ".join(plain[1].split())[:1024]
    with suppress(yaml.YAMLError, RecursionError, AttributeError, ValueError, OverflowError):
        fields = {name.lower(): value for name, value in yaml.load(front, yaml.BaseLoader).items()}
        if isinstance(about := fields.get("description"), str) and about.strip():
            return " ".join(paired(about).split())[:1024]
    raise RequestError("request.no_description")
