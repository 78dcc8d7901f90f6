"""This module transcribes a recording, at a provider or on this machine.

A recording that cannot be read raises nothing. The `lack` of the result says what went wrong, so that the rest of the
message can still be answered.
"""

import asyncio
import os

import httpx2

from samestream.core.text import make_encodable, parse_json
from samestream.home.config import VoiceConfig
from samestream.home.folder import Home
from samestream.home.http_client import client_for
from samestream.media.file_contents import FileContents
from samestream.media.reader_process import run_worker
from samestream.models.wire import bearer_headers

LOCAL_SPEECH_TIMEOUT_SECONDS = 600
PROVIDER_SPEECH_TIMEOUT_SECONDS = 120


async def transcribe_recording(name: str, data: bytes, voice: VoiceConfig, home: Home, key: str | None) -> FileContents:
    """Transcribe a recording at the configured provider or, if there is none, with Whisper on this machine."""
    if voice.base_url:
        contents = await _transcribe_at_provider(name, data, voice.base_url, voice.model, key)
    else:
        model = resolve_whisper_model(voice, home)
        contents = await run_worker(data, ["speech", model], LOCAL_SPEECH_TIMEOUT_SECONDS)
    text = make_encodable(contents.text).replace("\0", "").strip()
    if not text and not contents.lack:
        return FileContents(lack="silent")
    return FileContents(text, lack=contents.lack)


def resolve_whisper_model(voice: VoiceConfig, home: Home) -> str:
    """Return the absolute path of the configured model if it is a folder, and otherwise its name on the hub."""
    folder = home.path / os.path.expanduser(voice.model)
    return str(folder) if folder.is_dir() else voice.model


async def _transcribe_at_provider(name: str, data: bytes, base_url: str, model: str, key: str | None) -> FileContents:
    """Use OpenAI's transcription API, which other providers copy."""
    # The API tells the format by the ending of the file's name, and knows Ogg only as ".ogg".
    _, extension = os.path.splitext(name)
    upload_name = "speech" + extension.replace(".oga", ".ogg")
    url = base_url.rstrip("/") + "/audio/transcriptions"
    try:
        async with asyncio.timeout(PROVIDER_SPEECH_TIMEOUT_SECONDS), client_for(base_url, None) as client:
            response = await client.post(
                url, data={"model": model}, files={"file": (upload_name, data)}, headers=bearer_headers(key)
            )
        response.raise_for_status()
        text = parse_json(response.content)["text"]
        return FileContents(str(text or ""))
    except (httpx2.HTTPError, httpx2.InvalidURL, TimeoutError, ValueError, LookupError, TypeError, RecursionError):
        # The message must arrive even without a transcript, and the file's `lack` says that it has none.
        return FileContents(lack="untranscribed")
