"""This module decides who may hear an entry or a file.

From narrow to wide the audiences are `private`, `owner`, a room and `shared`. The first two can carry the suffix
`+local`, which keeps what they hold from cloud models and chat apps.
"""

from collections.abc import Iterable
from typing import NamedTuple

from samestream.core.entries import Audience, Entry, Header, Seclusion

LOCAL_SUFFIX = "+local"
LOCAL_FOLDER = "local_only"  # Files in a folder of this name are for local models only.
HEARS_EVERYTHING = f"private{LOCAL_SUFFIX}"  # A listener with this audience hears every other audience.
# These are the audiences that are narrower than `owner`.
NARROW_AUDIENCES = ("private", f"owner{LOCAL_SUFFIX}", HEARS_EVERYTHING)


class Reach(NamedTuple):
    """A reach says what a visit may look up.

    What lies outside it is never a hit, and does not raise the score of a neighbouring hit either.
    """

    audience: Audience
    visit: int = 0  # What was said in this visit is in reach even without the history.
    notes: bool = True
    history: bool = True
    by_owner: bool = False  # The owner is searching, and so also finds forgotten entries and the words of sessions.
    within: tuple[int, int] | None = None  # The search keeps to this span of time, in milliseconds since 1970.


def hears(listener: Audience, audience: Audience) -> bool:
    """Return whether the listener may hear what was said to the audience.

    The owner hears rooms too, but a room hears only itself and what is shared.
    """
    if is_room(listener):
        return audience in (listener, "shared")
    if listener == "shared":
        return audience == "shared"
    if is_private(audience) and not is_private(listener):
        return False
    return is_local(listener) or not is_local(audience)


def is_in_reach(reach: Reach, entry: Header, streamed: bool) -> bool:
    """Return whether the entry may be looked up.

    `streamed` says that the transcript of the entry's visit is part of the stream, as that of a `continuity` visit is.
    """
    if not hears(reach.audience, entry.audience):
        return False
    if entry.visit == reach.visit:
        return True
    return reach.history and streamed


def narrowest(own: Audience, others: Iterable[Audience]) -> Audience:
    """Return the audience of what a model says to `own` after it has read text of those other audiences."""
    narrow = {audience for audience in (own, *others) if audience in NARROW_AUDIENCES}
    if not narrow:
        return own
    return owner_audience(private=any(map(is_private, narrow)), local=any(map(is_local, narrow)))


def narrowed_to(audience: Audience, limit: Audience) -> Audience:
    """Return what is left of an audience that may be no wider than `limit`, which is one of the owner's alone."""
    return narrowest("owner", [audience, limit])


def limit_of(seclusion: Entry) -> Audience:
    """Return the audience that a seclusion narrows to. One whose body is damaged narrows as far as there is."""
    return seclusion.body.audience if isinstance(seclusion.body, Seclusion) else HEARS_EVERYTHING


def owner_audience(private: bool, local: bool) -> Audience:
    """Return the audience of the owner alone, narrowed to private memory, to local models, or to both."""
    audience = "private" if private else "owner"
    return audience + LOCAL_SUFFIX if local else audience


def is_private(audience: Audience) -> bool:
    return audience.startswith("private")


def is_local(audience: Audience) -> bool:
    return audience.endswith(LOCAL_SUFFIX)


def is_room(audience: Audience) -> bool:
    return audience.startswith("room:")


def of_path(path: str) -> Audience:
    """Return the audience that a file or folder has by its place in the home. No place makes a file `shared`."""
    # The added slash lets a path match when it names the folder itself.
    place = f"{path.lower()}/"
    return owner_audience(private=place.startswith("silt/private/"), local=f"/{LOCAL_FOLDER}/" in place)


def of_paths_in(text: str) -> Audience:
    """Return the audience of a text that may name files. A file's name tells of it, so the narrowest place counts."""
    lowered = text.lower()
    return owner_audience(private="silt/private/" in lowered, local=f"/{LOCAL_FOLDER}/" in lowered)


def narrowed_path(path: str, audience: Audience) -> str:
    """Return the path at which text of this audience can be kept.

    That is `path` itself if its place is narrow enough. Otherwise `private/`, `local_only/` or both are put below its
    top folder. A file that has no folder goes under `silt/`.
    """
    if hears(of_path(path), audience):
        return path

    parts = path.split("/") if "/" in path else ["silt", path]
    needed_audience = narrowest(audience, [of_path(path)])
    narrow_folders = []
    if is_private(needed_audience):
        narrow_folders.append("private")
    if is_local(needed_audience):
        narrow_folders.append(LOCAL_FOLDER)

    inner_parts = [part for part in parts[1:] if part.lower() not in narrow_folders]
    return "/".join([parts[0], *narrow_folders, *inner_parts])
