"""The files of a message. They are opened before the message is stored, so that it is never queued half read."""

from collections.abc import Sequence

from msgspec.structs import replace

from samestream.agent.live_visit import LiveVisit
from samestream.agent.models.model_selector import ModelSelector
from samestream.agent.models.spend_totals import SpendTotals
from samestream.agent.settings import Settings
from samestream.core.entries import Attached
from samestream.core.media import attachments
from samestream.core.media.attachments import IncomingFile, OpenedFile
from samestream.core.media.file_limits import cut_to_limit
from samestream.media import transcription
from samestream.media.file_contents import FileContents, RawFile
from samestream.media.reader_process import read_file
from samestream.models.model_error import ModelError


class MessageFiles:
    """This reads the text and pictures out of incoming files. What goes wrong is recorded as the file's `lack`."""

    def __init__(
        self, live_visit: LiveVisit, settings: Settings, selector: ModelSelector, spending: SpendTotals
    ) -> None:
        self._live_visit = live_visit
        self._settings = settings
        self._selector = selector
        self._spending = spending

    async def open_all(self, files: Sequence[IncomingFile]) -> list[OpenedFile]:
        """Open the files one after another."""
        opened = []
        for incoming in files:
            renamed = incoming._replace(name=attachments.safe_file_name(incoming.name))
            opened.append(await self._open(renamed))
        return opened

    async def _open(self, incoming: IncomingFile) -> OpenedFile:
        """Read one file in the way that suits its kind."""
        name = self._settings.redact(incoming.name)
        if incoming.lack or not incoming.data:
            return OpenedFile(Attached(name, lack=incoming.lack or "empty"))
        recording = attachments.recording_kind(incoming)
        if recording:
            contents = replace(await self._transcribe(incoming), kind=recording)
        else:
            contents = await read_file(RawFile(incoming.data, incoming.name))
        text = cut_to_limit(contents.text)
        file = attachments.file_to_keep(name, incoming.data, text, self._settings.redact)
        if not file:
            return OpenedFile(Attached(name, contents.kind, lack="secret"))
        attached = attachments.describe(name, contents.kind, text, contents.pictures, contents.picture_count)
        return OpenedFile(replace(attached, lack=contents.lack), file)

    async def _transcribe(self, incoming: IncomingFile) -> FileContents:
        """Turn speech into text. A cloud service hears it only if the audience and the spending caps allow."""
        voice = self._settings.config.voice
        if not voice:
            return FileContents(lack="no_voice")
        if not voice.is_local:
            if self._selector.needs_local(self._live_visit.view.audience):
                return FileContents(lack="not_local")
            try:
                self._spending.require_room(0)
            except ModelError:
                # A spending cap has been reached, and the file's `lack` says so.
                return FileContents(lack="cap")
        key = self._settings.secrets.get(voice.api_key_env) if voice.api_key_env else None
        return await transcription.transcribe_recording(incoming.name, incoming.data, voice, self._settings.home, key)
