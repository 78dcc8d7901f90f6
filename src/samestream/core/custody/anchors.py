"""This module decides whether a home is where it was, or is a copy that some program has made of its files.

A home has an empty folder, its *anchor*, which is never changed. The file system knows three things of that folder
that no program can give to a copy of it. The path and the device's number are not among them, since a rename, a reboot
or a new container changes those.
"""

from msgspec import Struct


class AnchorFacts(Struct, frozen=True):
    """This is what the file system says of an anchor. The times are in nanoseconds."""

    inode: int
    changed_at: int
    born_at: int | None  # Some file systems do not keep this.


def is_same_anchor(recorded: AnchorFacts, found: AnchorFacts) -> bool:
    """Return whether the two describe one folder, and not a folder and its copy."""
    # Some file systems number their inodes anew each time that they are mounted.
    if found.changed_at == recorded.changed_at:
        return True
    # A new owner, mode or label changes that time. The inode alone proves nothing, as a copy can be given the same.
    return found.born_at is not None and found.born_at == recorded.born_at and found.inode == recorded.inode
