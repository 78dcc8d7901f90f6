"""The files of a message, opened before it is stored, so that it never waits in the stream half read."""

from collections.abc import Sequence

from samestream.agent.models import spend
from samestream.agent.visit_context import VisitContext
from samestream.core import limits
from samestream.core.entries import Attached
from samestream.core.media import attachments
from samestream.core.media.attachments import IncomingFile, OpenedFile
from samestream.media import file_reader
from samestream.media.worker import FileContents
from samestream.models.wire import ModelError


async def taken_in(context: VisitContext, files: Sequence[IncomingFile]) -> list[OpenedFile]:
    return [await _taken(context, given._replace(name=attachments.plain_name(given.name))) for given in files]


async def _taken(context: VisitContext, given: IncomingFile) -> OpenedFile:
    name = context.secrets.scrub(given.name)
    if given.lack or not given.data:
        return OpenedFile(Attached(name, lack=given.lack or "empty"))
    match kind := attachments.kind_of(given):
        case "text":
            found = FileContents(text := attachments.as_text(given.data) or "", lack=None if text else "encoding")
        case "voice" | "audio":
            found = await _speech(context, given)
        case _:
            found = await file_reader.opened(given.data, kind)
    if len(found.text) > limits.FILE_TEXT:
        return OpenedFile(Attached(name, kind, lack="too_large"))
    if not (file := attachments.kept(name, given.data, found.text, context.secrets.scrub)):
        return OpenedFile(Attached(name, kind, lack="secret"))
    attached = Attached(name, "other" if found.lack == "unknown" else kind, picture=found.picture, lack=found.lack)
    return OpenedFile(attached, file)


async def _speech(context: VisitContext, given: IncomingFile) -> FileContents:
    if not (voice := context.config.voice):
        return FileContents(lack="no_voice")
    if not voice.is_local:
        if context.needs_local(context.live_visit.view.audience):
            return FileContents(lack="not_local")
        try:
            spend.demand_room(context, 0)
        except ModelError:
            return FileContents(lack="cap")
    key = context.secrets.get(voice.api_key_env) if voice.api_key_env else None
    return await file_reader.heard(given.name, given.data, voice, context.home, key)
