"""The files of a message, opened before it is stored, so that it never waits in the stream half read."""

from collections.abc import Sequence

from samestream.agent.models import spend
from samestream.agent.visit_context import Setting
from samestream.core import limits
from samestream.core.entries import Attached
from samestream.core.media import attachments
from samestream.core.media.attachments import Given, Taken
from samestream.media import file_reader
from samestream.media.worker import Sensed
from samestream.models.wire import ModelError


async def taken_in(setting: Setting, files: Sequence[Given]) -> list[Taken]:
    return [await _taken(setting, given._replace(name=attachments.plain_name(given.name))) for given in files]


async def _taken(setting: Setting, given: Given) -> Taken:
    name = setting.secrets.scrub(given.name)
    if given.lack or not given.data:
        return Taken(Attached(name, lack=given.lack or "empty"))
    match kind := attachments.kind_of(given):
        case "text":
            found = Sensed(text := attachments.as_text(given.data) or "", lack=None if text else "encoding")
        case "voice" | "audio":
            found = await _speech(setting, given)
        case _:
            found = await file_reader.opened(given.data, kind)
    if len(found.text) > limits.FILE_TEXT:
        return Taken(Attached(name, kind, lack="too_large"))
    if not (file := attachments.kept(name, given.data, found.text, setting.secrets.scrub)):
        return Taken(Attached(name, kind, lack="secret"))
    attached = Attached(name, "other" if found.lack == "unknown" else kind, picture=found.picture, lack=found.lack)
    return Taken(attached, file)


async def _speech(setting: Setting, given: Given) -> Sensed:
    if not (voice := setting.config.voice):
        return Sensed(lack="no_voice")
    if not voice.is_local:
        if setting.needs_local(setting.seat.view.audience):
            return Sensed(lack="not_local")
        try:
            spend.demand_room(setting, 0)
        except ModelError:
            return Sensed(lack="cap")
    key = setting.secrets.get(voice.api_key_env) if voice.api_key_env else None
    return await file_reader.heard(given.name, given.data, voice, setting.home, key)
