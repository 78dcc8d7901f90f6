"""This module holds the action behind the `write` tool in one of the owner's added folders."""

from collections.abc import Sequence
from pathlib import Path

from samestream.core.work.grant_rules import ActionEffect
from samestream.errors import RequestError
from samestream.i18n import tell
from samestream.media import file_edits
from samestream.work import added_folders, folder_lock
from samestream.work.action import Action, ActionContext, ActionDeclaration, ActionResult, RunningOrder, never
from samestream.work.actions.run import RunAction
from samestream.work.added_folders import FolderPlace
from samestream.work.undo.watch import with_undo


class WriteFileAction(Action):
    """This writes a text file in an added folder. With `old`, it replaces only that passage."""

    # Its result is not from outside, but the agent needs a turn with it to go on with its work.
    declaration = ActionDeclaration(name="write_file", is_offered=never, outside=True, grant=None, watches_files=True)

    path: str
    text: str
    old: str = ""

    async def effect(self, action_context: ActionContext) -> ActionEffect:
        """Show the change. It counts as a command in that folder, so that one grant covers both ways to change it."""
        place = self._locate(action_context)
        if not folder_lock.is_in_use(place.path):
            # An edit that cannot be made is refused before the owner is asked.
            await file_edits.prepare(place.path, self.old, self.text)
        replaces_all = place.path.exists() and not self.old
        lines = [f"write replace=all: {place.path}" if replaces_all else f"write: {place.path}"]
        if self.old:
            lines += [f"- {line}" for line in self.old.split("\n")]
        lines += [f"+ {line}" for line in self.text.split("\n")]
        return ActionEffect(
            RunAction.declaration.name,
            shown="\n".join(lines),
            risk="low",
            facts={"folder": str(place.folder)},
            privileges=("folder",),
        )

    async def perform(self, action_context: ActionContext, running: RunningOrder) -> ActionResult:
        """Write the file, and record it with any new folders above it, so that an undo can take them back."""
        async with folder_lock.holding_files():
            path = self._locate(action_context).path
            new_folders = [folder for folder in path.parents if not folder.exists()]

            async def write(read_only: Sequence[Path]) -> ActionResult:
                edit = await file_edits.prepare(path, self.old, self.text)
                edit.save()
                return ActionResult(ok=True, text=tell("work.written", path=path))

            return await with_undo(action_context, running.seq, new_folders[-1:] or [path], write)

    def _locate(self, action_context: ActionContext) -> FolderPlace:
        place = added_folders.locate(action_context.home, action_context.config, self.path)
        if not place or str(place.path) != self.path or (place.path.exists() and not place.path.is_file()):
            raise RequestError("request.not_in_folder", path=self.path[:200])
        return place
