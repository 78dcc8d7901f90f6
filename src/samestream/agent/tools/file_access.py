"""Which files a model may reach: the persona files, silt/, snapshots/, workspace/ and skills/, within the contract."""

import os
from pathlib import Path

from samestream.agent.tools.tool import ToolRefusal
from samestream.core.entries import Audience
from samestream.core.memory import notes, versions
from samestream.core.memory.persona_files import PERSONA_FILES
from samestream.core.trust import audiences
from samestream.core.trust.audiences import Reach
from samestream.errors import SamestreamError
from samestream.home.folder import Home
from samestream.ledger.store import Ledger
from samestream.memory import files

FOLDERS = ("silt", "snapshots", "workspace", "skills")
PLACES = ", ".join([*PERSONA_FILES, *(f"{name}/" for name in FOLDERS)])


def may_read(ledger: Ledger, reach: Reach, name: str) -> bool:
    """It does not look at the disk, so a refusal says nothing of what is there."""
    if name in PERSONA_FILES:
        return audiences.hears(reach.audience if reach.notes else "shared", PERSONA_FILES[name])
    top = name.partition("/")[0]
    if top not in FOLDERS or not reach.notes or (top != "workspace" and any(map(notes.is_ignored, name.split("/")))):
        return False
    version = ledger.version(name) if audiences.is_room(reach.audience) else None
    return audiences.hears(reach.audience, versions.audience_of(name, version))


def resolve(home: Home, ledger: Ledger, reach: Reach, given: str, touched: list[Audience]) -> tuple[Path, str]:
    """Where the path really leads, with links and `..` followed, and its name there, if the visit may reach it."""
    try:
        path = files.locate(home, given.lower() if given.lower() in PERSONA_FILES else given)
        real, silt = Path(os.path.realpath(path)), Path(os.path.realpath(home.silt))
        if any(map(os.path.islink, (real, *real.parents))):  # at a loop of links, realpath leaves the rest unresolved
            raise ValueError(given)
    except (ValueError, SamestreamError) as error:
        raise ToolRefusal("That path cannot be used.") from error
    inside = real.is_relative_to(home.path)
    if real.is_relative_to(silt) and not (inside and home.path.is_relative_to(silt)):  # silt/ may be a link
        parts = ("silt", *real.relative_to(silt).parts)
    else:
        parts = real.relative_to(home.path).parts if inside else ("..",)
    name = "/".join(parts).lower() if "/".join(parts).lower() in PERSONA_FILES else "/".join(parts)
    if parts and not may_read(ledger, reach, name):
        raise ToolRefusal(f"That is out of reach. As far as this visit's contract allows, you can use: {PLACES}")
    touched.append(audiences.of_path(name))
    if real.exists() and not real.is_dir() and (not real.is_file() or real.stat().st_nlink > 1):
        raise ToolRefusal("That is not a plain file.")
    return real, name
