"""The files of a message. They are opened before the message is stored, so that it is never queued half read."""

from collections.abc import Sequence

from samestream.agent.live_visit import LiveVisit
from samestream.agent.models.model_selector import ModelSelector
from samestream.agent.models.spend_totals import SpendTotals
from samestream.agent.settings import Settings
from samestream.core.entries import Attached, File
from samestream.core.media import attachments
from samestream.core.media.attachments import IncomingFile, OpenedFile
from samestream.core.media.file_limits import MAX_FILE_TEXT_CHARS
from samestream.media import transcription
from samestream.media.file_contents import FileContents
from samestream.media.reader_process import read_picture_or_pdf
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
        kind = attachments.kind_of(incoming)
        match kind:
            case "text":
                text = attachments.decode_text(incoming.data) or ""
                contents = FileContents(text, lack=None if text else "encoding")
            case "voice" | "audio":
                contents = await self._transcribe(incoming)
            case _:
                contents = await read_picture_or_pdf(incoming.data, kind)
        file = attachments.file_to_keep(name, incoming.data, contents.text, self._settings.redact)
        # A plain text is bounded by the size of a message. Of any other file, commands can still open the bytes.
        if kind != "text" and len(contents.text) > MAX_FILE_TEXT_CHARS:
            only_bytes = File(name, data=file.data) if file and file.data else None
            return OpenedFile(Attached(name, kind, lack="too_large"), only_bytes)
        if not file:
            return OpenedFile(Attached(name, kind, lack="secret"))
        stored_kind = "other" if contents.lack == "unknown" else kind
        attached = Attached(name, stored_kind, picture=contents.picture, lack=contents.lack)
        return OpenedFile(attached, file)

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
