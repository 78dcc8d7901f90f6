"""The files of a message, opened before it is stored, so that it never waits in the stream half read."""

from collections.abc import Sequence

from samestream.agent.live_visit import LiveVisit
from samestream.agent.models.model_selector import ModelSelector
from samestream.agent.models.spend import Spending
from samestream.agent.settings import Settings
from samestream.core import limits
from samestream.core.entries import Attached
from samestream.core.media import attachments
from samestream.core.media.attachments import IncomingFile, OpenedFile
from samestream.media import file_reader
from samestream.media.worker import FileContents
from samestream.models.wire import ModelError


class MessageFiles:
    def __init__(self, live_visit: LiveVisit, settings: Settings, selector: ModelSelector, spending: Spending) -> None:
        self._live_visit = live_visit
        self._settings = settings
        self._selector = selector
        self._spending = spending

    async def open_all(self, files: Sequence[IncomingFile]) -> list[OpenedFile]:
        return [await self._open(given._replace(name=attachments.plain_name(given.name))) for given in files]

    async def _open(self, given: IncomingFile) -> OpenedFile:
        name = self._settings.scrub(given.name)
        if given.lack or not given.data:
            return OpenedFile(Attached(name, lack=given.lack or "empty"))
        kind = attachments.kind_of(given)
        match kind:
            case "text":
                text = attachments.as_text(given.data) or ""
                found = FileContents(text, lack=None if text else "encoding")
            case "voice" | "audio":
                found = await self._transcribe(given)
            case _:
                found = await file_reader.opened(given.data, kind)
        if len(found.text) > limits.FILE_TEXT:
            return OpenedFile(Attached(name, kind, lack="too_large"))
        file = attachments.kept(name, given.data, found.text, self._settings.scrub)
        if not file:
            return OpenedFile(Attached(name, kind, lack="secret"))
        attached = Attached(name, "other" if found.lack == "unknown" else kind, picture=found.picture, lack=found.lack)
        return OpenedFile(attached, file)

    async def _transcribe(self, given: IncomingFile) -> FileContents:
        voice = self._settings.config.voice
        if not voice:
            return FileContents(lack="no_voice")
        if not voice.is_local:
            if self._selector.needs_local(self._live_visit.view.audience):
                return FileContents(lack="not_local")
            try:
                self._spending.require_room(0)
            except ModelError:
                return FileContents(lack="cap")
        key = self._settings.secrets.get(voice.api_key_env) if voice.api_key_env else None
        return await file_reader.heard(given.name, given.data, voice, self._settings.home, key)
