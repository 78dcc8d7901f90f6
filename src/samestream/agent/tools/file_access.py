"""Which files a model may reach: the persona files, silt/, snapshots/, workspace/ and skills/, within the contract."""

import os
from pathlib import Path

from samestream.agent.tools.tool import FolderInUse, ToolRefusal
from samestream.core.entries import Audience
from samestream.core.memory import note_paths, versions
from samestream.core.memory.persona_files import PERSONA_FILES
from samestream.core.trust import audiences
from samestream.core.trust.audiences import Reach
from samestream.errors import SamestreamError
from samestream.home.folder import Home
from samestream.ledger.store import Ledger
from samestream.memory import files
from samestream.work import folder_lock

FOLDERS = ("silt", "snapshots", "workspace", "skills")
PLACES = ", ".join([*PERSONA_FILES, *(f"{name}/" for name in FOLDERS)])


def may_read(ledger: Ledger, reach: Reach, name: str) -> bool:
    """Return whether a visit with that reach may read the file or folder.

    This does not look at the disk, so a refusal says nothing of what is there.
    """
    if name in PERSONA_FILES:
        listener = reach.audience if reach.notes else "shared"
        return audiences.hears(listener, PERSONA_FILES[name])

    parts = name.split("/")
    folder = parts[0]
    if folder not in FOLDERS or not reach.notes:
        return False
    if folder != "workspace" and any(note_paths.is_ignored(part) for part in parts):
        return False
    # Only a note's version says whether the owner has shared it with groups.
    version = ledger.version(name) if audiences.is_room(reach.audience) else None
    return audiences.hears(reach.audience, versions.audience_of(name, version))


def resolve(home: Home, ledger: Ledger, reach: Reach, path_text: str, touched: list[Audience]) -> tuple[Path, str]:
    """Return where a model's path really leads, and that place's name in the home. Refuse one that is out of reach.

    The place's audience is added to `touched`, because even an error about a file tells something of it.
    """
    try:
        path = files.locate(home, _normalize_persona_name(path_text))
        real_path = Path(os.path.realpath(path))
        real_silt = Path(os.path.realpath(home.silt))
        # At a loop of links, realpath leaves the rest of the path unresolved.
        if any(os.path.islink(part) for part in (real_path, *real_path.parents)):
            raise ValueError(path_text)
    except (ValueError, SamestreamError) as error:
        raise ToolRefusal("That path cannot be used.") from error

    parts = _parts_in_home(real_path, home.path, real_silt)
    name = _normalize_persona_name("/".join(parts))
    if parts and not may_read(ledger, reach, name):
        raise ToolRefusal(f"That is out of reach. As far as this visit's contract allows, you can use: {PLACES}")
    touched.append(audiences.of_path(name))

    require_safe_to_open(real_path)
    return real_path, name


def require_safe_to_open(real_path: Path) -> None:
    """Refuse a path that could lead to something else than it seems to."""
    if folder_lock.is_in_use(real_path):
        raise FolderInUse("A command that can change that folder is still running. Try again when it has ended.")
    # A hard link could give a second name to a file that is out of reach.
    if real_path.exists() and not real_path.is_dir() and (not real_path.is_file() or real_path.stat().st_nlink > 1):
        raise ToolRefusal("That is not a plain file.")


def _normalize_persona_name(name: str) -> str:
    """Return a persona file's name in lower case, and any other name as it is."""
    return name.lower() if name.lower() in PERSONA_FILES else name


def _parts_in_home(real_path: Path, home_path: Path, real_silt: Path) -> tuple[str, ...]:
    """Return the parts of a path's name below the home. A path outside the home gives `..`."""
    is_in_home = real_path.is_relative_to(home_path)
    # silt/ may be a link to a folder elsewhere. If that folder holds the home, the home's files are still not notes.
    if real_path.is_relative_to(real_silt) and not (is_in_home and home_path.is_relative_to(real_silt)):
        return ("silt", *real_path.relative_to(real_silt).parts)
    if is_in_home:
        return real_path.relative_to(home_path).parts
    return ("..",)
