"""Who may hear what.

From narrow to wide the audiences are `private`, `owner`, a room and `shared`. The first two can be marked as being
for local models only.
"""

from collections.abc import Iterable
from typing import NamedTuple

from samestream.core.entries import Audience, Header

LOCAL = "+local"
LOCAL_FOLDER = "local_only"
EVERYTHING = f"private{LOCAL}"
NARROW = ("private", f"owner{LOCAL}", EVERYTHING)


class Reach(NamedTuple):
    """What a visit may look up. Whatever lies outside it is no hit, and lends no words to one."""

    audience: Audience
    visit: int = 0  # its own words are always in reach
    notes: bool = True
    history: bool = True
    owners: bool = False  # the owner also finds what is forgotten, and the words of sessions
    within: tuple[int, int] | None = None


def hears(listener: Audience, audience: Audience) -> bool:
    """The owner hears rooms too; a room hears only itself and what is shared."""
    if is_room(listener):
        return audience in (listener, "shared")
    if listener == "shared":
        return audience == listener
    return is_private(audience) <= is_private(listener) and is_local(audience) <= is_local(listener)


def reaches(reach: Reach, said: Header, streamed: bool) -> bool:
    """`streamed`: whether its visit's transcript is part of the stream."""
    return hears(reach.audience, said.audience) and (said.visit == reach.visit or (reach.history and streamed))


def narrowest(own: Audience, others: Iterable[Audience]) -> Audience:
    """The audience of what a model says to `own`, having read those others."""
    if not (narrow := {each for each in (own, *others) if each in NARROW}):
        return own
    return marked(any(map(is_private, narrow)), any(map(is_local, narrow)))


def marked(private: bool, local: bool) -> Audience:
    return ("private" if private else "owner") + LOCAL * local


def is_private(audience: Audience) -> bool:
    return audience.startswith("private")


def is_local(audience: Audience) -> bool:
    return audience.endswith(LOCAL)


def is_room(audience: Audience) -> bool:
    return audience.startswith("room:")


def of_path(path: str) -> Audience:
    """As far as a file's place says."""
    place = f"{path.lower()}/"
    return marked(place.startswith("silt/private/"), f"/{LOCAL_FOLDER}/" in place)


def housed(path: str, audience: Audience) -> str:
    """That file, or its like in a folder that is as narrow as the audience."""
    if hears(of_path(path), audience):
        return path
    top, *rest = path.split("/") if "/" in path else ("silt", path)
    audience = narrowest(audience, [of_path(path)])
    folders = ["private"] * is_private(audience) + [LOCAL_FOLDER] * is_local(audience)
    return "/".join([top, *folders, *(part for part in rest if part.lower() not in folders)])
