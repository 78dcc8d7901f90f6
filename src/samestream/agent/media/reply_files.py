"""A reply carries the files in workspace/ that it links to, as far as its turn may read them."""

from collections.abc import Iterator
from urllib.parse import unquote

from samestream.agent.live_visit import LiveVisit
from samestream.agent.settings import Settings
from samestream.agent.tools import file_access
from samestream.agent.tools.tool import ToolRefusal
from samestream.agent.trust.visit_reach import VisitReach
from samestream.core.entries import Attached, Audience
from samestream.core.media import attachments
from samestream.core.media.attachments import OpenedFile
from samestream.core.media.file_limits import MAX_MESSAGE_FILES, MAX_REPLY_FILE_BYTES
from samestream.core.trust import audiences
from samestream.ledger.store import Ledger


class ReplyFiles:
    """This opens the files that a reply links to. What goes wrong is recorded as the file's `lack`."""

    def __init__(self, live_visit: LiveVisit, ledger: Ledger, settings: Settings, reach: VisitReach) -> None:
        self._live_visit = live_visit
        self._ledger = ledger
        self._settings = settings
        self._reach = reach

    def open_linked(self, text: str, audience: Audience) -> list[OpenedFile]:
        """Open each linked file once. A coding tool's visit gets none, nor does a background task's own answer."""
        if not may_link_files(text) or self._live_visit.state.terms.tool or self._live_visit.task:
            return []
        paths = dict.fromkeys(_linked_paths(text))
        return [self._open(path, audience, position) for position, path in enumerate(paths)]

    def _open(self, link: str, audience: Audience, position: int) -> OpenedFile:
        """Read one file, unless the reply has too many or `audience` may not have this one."""
        name = self._settings.redact(attachments.safe_file_name(link))
        if position >= MAX_MESSAGE_FILES:
            return OpenedFile(Attached(name, lack="too_many"))
        try:
            reach = self._reach.for_lookup()
            path, place = file_access.resolve(self._settings.home, self._ledger, reach, link, touched=[])
            if not place.startswith("workspace/") or not audiences.hears(audience, audiences.of_path(place)):
                return OpenedFile(Attached(name, lack="out_of_reach"))
            with path.open("rb") as file:
                data = file.read(MAX_REPLY_FILE_BYTES + 1)
        except (ToolRefusal, OSError):
            # A missing file gets the same answer as a forbidden one, so a link reveals nothing.
            return OpenedFile(Attached(name, lack="out_of_reach"))
        if not data:
            return OpenedFile(Attached(name, lack="empty"))
        if len(data) > MAX_REPLY_FILE_BYTES:
            return OpenedFile(Attached(name, lack="too_large"))
        kept = attachments.file_to_keep(name, data, "", self._settings.redact)
        return OpenedFile(Attached(name, lack=None if kept else "secret"), kept)


def may_link_files(text: str) -> bool:
    return "workspace/" in text


def _linked_paths(text: str) -> Iterator[str]:
    """Yield the files in workspace/ that the Markdown's links and images point to."""
    from markdown_it import MarkdownIt  # It is slow to import, and few replies link to files.

    for block in MarkdownIt("js-default").parse(text):
        for token in block.children or ():
            address = unquote(str(token.attrs.get("href") or token.attrs.get("src") or ""))
            path = address.removeprefix("./")
            if path.startswith("workspace/") and not path.endswith("/"):
                yield path
