"""This module answers questions about where a path really leads."""

import os
from collections.abc import Iterable
from pathlib import Path

MAX_LINKS = 40  # Linux follows no more than this many for one path.


def is_within_any(path: Path, folders: Iterable[Path]) -> bool:
    return any(path.is_relative_to(folder) for folder in folders)


def real_path(path: Path) -> Path:
    """Return the path without its symbolic links. Unlike `Path.resolve`, this does not raise at a loop of them."""
    return Path(os.path.realpath(path))


def links_on_the_way(path: Path) -> dict[Path, str]:
    """Return each symbolic link that an absolute path leads through, by its real place, with its target as written."""
    links: dict[Path, str] = {}
    reached = Path("/")
    remaining = list(path.parts)
    followed = 0
    while remaining and followed < MAX_LINKS:
        step = Path(os.path.normpath(reached / remaining.pop(0)))
        if os.path.islink(step):
            links[step] = os.readlink(step)
            remaining = [*Path(links[step]).parts, *remaining]
            followed += 1
        else:
            reached = step
    return links
