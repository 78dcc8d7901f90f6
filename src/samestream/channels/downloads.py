"""This module downloads the files that come with a chat message."""

import asyncio
from collections.abc import Sequence

from samestream.channels.adapter import Adapter
from samestream.channels.channel_error import ChannelError
from samestream.core.channels.chat_message import RemoteFile, reason_not_to_fetch
from samestream.core.channels.retries_and_resends import MAX_DOWNLOAD_TRIES
from samestream.core.media.attachments import IncomingFile

DOWNLOAD_TIMEOUT_SECONDS = 120


async def download_files(adapter: Adapter, remote_files: Sequence[RemoteFile], max_bytes: int) -> list[IncomingFile]:
    """Download the files in order, within `max_bytes` for all. One that is left out has no data, and says why."""
    files = []
    bytes_left = max_bytes
    for index, remote_file in enumerate(remote_files):
        file = await _download_file(adapter, remote_file, index, bytes_left)
        files.append(file)
        bytes_left -= len(file.data)
    return files


async def _download_file(adapter: Adapter, remote_file: RemoteFile, index: int, max_bytes: int) -> IncomingFile:
    """Download one file, unless what the service says of it already rules it out."""
    empty_file = IncomingFile(remote_file.name, voice=remote_file.voice)
    objection = reason_not_to_fetch(remote_file, index, max_bytes)
    if objection:
        return empty_file._replace(lack=objection)
    data = await _fetch_with_retries(adapter, remote_file, max_bytes)
    if data is None:
        return empty_file._replace(lack="not_fetched")
    if len(data) > max_bytes:
        return empty_file._replace(lack="too_large")
    return empty_file._replace(data=data)


async def _fetch_with_retries(adapter: Adapter, remote_file: RemoteFile, max_bytes: int) -> bytes | None:
    """Return the file's data, or None after a few tries. Trying for ever would hold up every later message."""
    for failures in range(MAX_DOWNLOAD_TRIES):
        try:
            async with asyncio.timeout(DOWNLOAD_TIMEOUT_SECONDS):
                return await adapter.fetch(remote_file, max_bytes)
        except TimeoutError:
            # Another try would hold up later messages as long again, so the file is given up.
            return None
        except ChannelError as error:
            if error.kind not in ("network", "doubt", "wait"):
                return None
            await asyncio.sleep(min(error.pause_seconds(failures), DOWNLOAD_TIMEOUT_SECONDS))
    return None
