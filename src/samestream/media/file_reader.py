"""Making what can be made of one file. Nothing here fails: what goes wrong is the file's `lack`."""

import asyncio
import os
import sys
from asyncio.subprocess import DEVNULL, PIPE

import httpx2
import msgspec

from samestream.core.text import encodable, loads
from samestream.home.config import VoiceConfig
from samestream.home.folder import Home
from samestream.home.http import client_for
from samestream.media.worker import FileContents
from samestream.models.wire import bearer

PATIENCE, SPEECH_PATIENCE = 60, 600  # seconds


async def opened(data: bytes, *arguments: str, patience: float = PATIENCE) -> FileContents:
    command = sys.executable, "-P", "-m", "samestream.media.worker", *arguments
    env = os.environ | {"HF_HUB_DISABLE_TELEMETRY": "1"}
    child = await asyncio.create_subprocess_exec(*command, stdin=PIPE, stdout=PIPE, stderr=DEVNULL, env=env)
    try:
        return msgspec.msgpack.decode((await asyncio.wait_for(child.communicate(data), patience))[0], type=FileContents)
    except TimeoutError:
        return FileContents(lack="slow")
    except msgspec.DecodeError:
        return FileContents(lack="damaged")
    finally:
        if child.returncode is None:
            child.kill()


async def heard(name: str, data: bytes, voice: VoiceConfig, home: Home, key: str | None) -> FileContents:
    if voice.base_url:
        found = await _ask(name, data, voice.base_url, voice.model, key)
    else:
        found = await opened(data, "speech", whisper_name(voice, home), patience=SPEECH_PATIENCE)
    text = encodable(found.text).replace("\0", "").strip()
    return FileContents(text, lack=found.lack or (None if text else "silent"))


def whisper_name(voice: VoiceConfig, home: Home) -> str:
    folder = home.path / os.path.expanduser(voice.model)
    return str(folder) if folder.is_dir() else voice.model


async def _ask(name: str, data: bytes, url: str, model: str, key: str | None) -> FileContents:
    """OpenAI's transcription API, which others copy. It tells the format by the name's ending."""
    form, files = {"model": model}, {"file": (f"speech{os.path.splitext(name)[1].replace('.oga', '.ogg')}", data)}
    try:
        async with asyncio.timeout(2 * PATIENCE), client_for(url, None) as client:
            address = f"{url.rstrip('/')}/audio/transcriptions"
            response = await client.post(address, data=form, files=files, headers=bearer(key))
        return FileContents(str(loads(response.raise_for_status().content)["text"] or ""))
    except (httpx2.HTTPError, httpx2.InvalidURL, TimeoutError, ValueError, LookupError, TypeError, RecursionError):
        return FileContents(lack="untranscribed")
