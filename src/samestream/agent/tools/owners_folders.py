"""How `read` and `write` reach the folders that the owner has added. A change there is an order."""

from pathlib import Path

from samestream.agent.tools import file_access
from samestream.agent.tools.invocation import ToolInvocation
from samestream.agent.tools.tool import PlacedOrder, ToolRefusal
from samestream.agent.tools.work import ActTool
from samestream.core.text import make_encodable
from samestream.core.trust.audiences import Reach
from samestream.work import added_folders, catalogue
from samestream.work.actions.write_file import WriteFileAction


def locate(invocation: ToolInvocation, reach: Reach, path_text: str) -> Path | None:
    """Return where a path really leads, if that is in an added folder and this visit may use those."""
    if not (reach.notes and invocation.live_visit.state.is_trusted):
        return None
    place = added_folders.locate(invocation.settings.home, invocation.settings.config, path_text)
    if not place:
        return None
    file_access.require_safe_to_open(place.path)
    return place.path


def list_names(folder: Path) -> str:
    """Return the names in a folder, a line for each. That of a folder ends in a slash."""
    names = [f"{child.name}/" if child.is_dir() else child.name for child in folder.iterdir()]
    return make_encodable("\n".join(sorted(names)))


async def write(invocation: ToolInvocation, path: Path, text: str, old: str) -> PlacedOrder:
    """Order a change to a file there."""
    name = WriteFileAction.declaration.name
    may_write = invocation.live_visit.contract.permissions.emit_snapshots and not invocation.side_turn
    if not may_write or name not in catalogue.built_in_actions(invocation.settings.config):
        raise ToolRefusal("That folder cannot be written now.")
    if path.is_dir():
        raise ToolRefusal("That is a folder. Give the whole path of a file.")
    return await ActTool(name, {"path": make_encodable(str(path)), "text": text, "old": old}).order(invocation)
