"""A reply carries the files in workspace/ that it links to, as far as its turn may read them."""

from collections.abc import Iterator
from urllib.parse import unquote

from samestream.agent.tools.file_access import confined
from samestream.agent.tools.tool import ToolRefusal
from samestream.agent.visit_context import VisitContext
from samestream.core import limits
from samestream.core.entries import Attached, Audience
from samestream.core.media import attachments
from samestream.core.media.attachments import OpenedFile
from samestream.core.trust import audiences


def enclosed(context: VisitContext, text: str, audience: Audience) -> list[OpenedFile]:
    if "workspace/" not in text or context.live_visit.state.terms.tool:
        return []
    return [_enclosed(context, path, audience, n) for n, path in enumerate(dict.fromkeys(_linked(text)))]


def _linked(text: str) -> Iterator[str]:
    from markdown_it import MarkdownIt

    for token in [child for block in MarkdownIt("js-default").parse(text) for child in block.children or ()]:
        address = unquote(str(token.attrs.get("href") or token.attrs.get("src") or ""))
        if (path := address.removeprefix("./")).startswith("workspace/") and not path.endswith("/"):
            yield path


def _enclosed(context: VisitContext, given: str, audience: Audience, before: int) -> OpenedFile:
    name = context.secrets.scrub(attachments.plain_name(given))
    if before >= limits.FILES:
        return OpenedFile(Attached(name, lack="too_many"))
    try:
        path, place = confined(context, context.reach(), given, [])
        if not place.startswith("workspace/") or not audiences.hears(audience, audiences.of_path(place)):
            return OpenedFile(Attached(name, lack="out_of_reach"))
        with path.open("rb") as file:
            data = file.read(limits.SENT_BYTES + 1)
    except (ToolRefusal, OSError):
        return OpenedFile(Attached(name, lack="out_of_reach"))
    if not 0 < len(data) <= limits.SENT_BYTES:
        return OpenedFile(Attached(name, lack="too_large" if data else "empty"))
    kept = attachments.kept(name, data, "", context.secrets.scrub)
    return OpenedFile(Attached(name, lack=None if kept else "secret"), kept)
