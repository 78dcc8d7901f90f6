"""This module knows the owner's own folders that `[work] folders` adds, and which places in them stay closed."""

import os
from pathlib import Path
from typing import NamedTuple

from samestream.home.config import Config
from samestream.home.folder import Home
from samestream.work.real_paths import is_within_any, links_on_the_way, real_path


class FolderPlace(NamedTuple):
    """This is a place in an added folder. Both paths are absolute, and lead through no link."""

    folder: Path
    path: Path


def list_folders(home: Home, config: Config) -> list[Path]:
    """Return the real paths of the added folders that are there."""
    written = [absolute_path(home, text) for text in config.work.folders]
    changeable = [real_path(path) for path in (*written, home.workspace)]
    folders = []
    for path in written:
        # A command may have put a link in the place of a folder that lies within another.
        is_diverted = any(is_within_any(link, changeable) for link in links_on_the_way(path))
        if os.path.isdir(path) and not is_diverted and not is_closed(home, real_path(path)):
            folders.append(real_path(path))
    return list(dict.fromkeys(folders))


def locate(home: Home, config: Config, path_text: str) -> FolderPlace | None:
    """Return where a path really leads, if that is in an added folder. Of nested folders it names the innermost."""
    if "\0" in path_text or not config.work.folders:
        return None
    path = real_path(absolute_path(home, path_text))
    # At a loop of links, the rest of the path is left unresolved.
    if is_closed(home, path) or links_on_the_way(path):
        return None
    folders = [folder for folder in list_folders(home, config) if path.is_relative_to(folder)]
    if not folders:
        return None
    return FolderPlace(max(folders, key=lambda folder: len(folder.parts)), path)


def absolute_path(home: Home, path_text: str) -> Path:
    """Read a path as the config does: `~` is the owner's folder, and a relative path begins at the home."""
    return home.path / os.path.expanduser(path_text)


def closed_places(home: Home) -> list[Path]:
    """Return the home, with its keys and its ledger, and those of its parts that are links to somewhere else."""
    folders = (home.silt, home.snapshots, home.workspace, home.skills)
    machines_own = (home.persona_key.parent, home.device_key.parent, home.address_file.parent, home.spare)
    files = (home.persona_key, home.ledger, home.config, home.secrets)
    linked = [real_path(path) for path in (*folders, *machines_own, *files)]
    return [home.path, *(path for path in linked if not path.is_relative_to(home.path))]


def is_closed(home: Home, path: Path) -> bool:
    """Say whether a real path is in a closed place. Many disks ignore the case of a name, so this does too."""
    return is_within_any(Path(str(path).casefold()), [Path(str(place).casefold()) for place in closed_places(home)])
