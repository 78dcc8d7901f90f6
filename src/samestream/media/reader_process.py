"""This module reads each file in a process of its own, so that none can crash the resident, hold it up or bloat it.

The resident calls `run_worker`, which runs this module as a program. The arguments are the job and, for speech, the
Whisper model. The program reads the file from stdin, and writes a `FileContents` to stdout as MessagePack. Each library
is imported where it is used, because neither side needs all of them.
"""

import os
import resource
import sys
from contextlib import suppress

import msgspec

from samestream.core.media.attachments import decode_text
from samestream.home.child_processes import end_child
from samestream.media.file_contents import FileContents, RawFile
from samestream.media.formats import as_utf8_text, read_any
from samestream.media.plain_text import read_plain_text

MAX_MEMORY_BYTES = 2**31
READ_TIMEOUT_SECONDS = 60
WORKER_MODULE = "samestream.media.reader_process"


async def read_file(file: RawFile) -> FileContents:
    """Read a text, a document or a picture. What goes wrong is the result's `lack`."""
    return as_utf8_text(file) or await run_worker(msgspec.msgpack.encode(file), ["file"], READ_TIMEOUT_SECONDS)


async def find_encoding(data: bytes) -> str:
    """Return the codec of a text file, or nothing if the file is no text."""
    if decode_text(data) is not None:
        return "utf-8"
    contents = await run_worker(data, ["text"], READ_TIMEOUT_SECONDS)
    return contents.encoding


async def run_worker(data: bytes, arguments: list[str], timeout: float) -> FileContents:
    """Give the file to a new worker process, which is killed if it takes too long or the caller is cancelled."""
    import asyncio
    from asyncio.subprocess import DEVNULL, PIPE

    command = [sys.executable, "-P", "-m", WORKER_MODULE, *arguments]
    env = os.environ | {"HF_HUB_DISABLE_TELEMETRY": "1"}
    if "speech" not in arguments:
        env["OPENBLAS_NUM_THREADS"] = "1"  # NumPy reserves memory for each core, which could use up the whole limit.
    worker = await asyncio.create_subprocess_exec(*command, stdin=PIPE, stdout=PIPE, stderr=DEVNULL, env=env)
    try:
        output, _ = await asyncio.wait_for(worker.communicate(data), timeout)
        return msgspec.msgpack.decode(output, type=FileContents)
    except TimeoutError:
        # The file's `lack` says that it took too long, and the worker is killed below.
        return FileContents(lack="slow")
    except msgspec.DecodeError:  # The file has crashed the worker before it wrote a result.
        return FileContents(lack="damaged")
    finally:
        end_child(worker)


def read_speech(data: bytes, model: str) -> FileContents:
    """Transcribe a recording with Whisper, which is first downloaded if it is not here yet."""
    try:
        from samestream.media import whisper
    except ModuleNotFoundError:  # The `voice` extra is not installed.
        return FileContents(lack="no_whisper")
    samples = whisper.decode_audio(data)
    if samples is None:
        return FileContents(lack="too_long")
    try:
        model_folder = whisper.prepare_model(model, lambda *_: None)
        return FileContents(whisper.transcribe(samples, model_folder))
    except Exception:
        # The recording was decoded, so the fault is the model's. A crash would be reported as a damaged file.
        return FileContents(lack="untranscribed")


def main(job: str, model: str = "") -> None:
    """Read the file on stdin. Speech gets no limit on memory, since Whisper may need more."""
    if not model:
        # Not every system has this limit. The parent's time limit holds in any case.
        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_AS, (MAX_MEMORY_BYTES, MAX_MEMORY_BYTES))
    data = sys.stdin.buffer.read()
    if model:
        contents = read_speech(data, model)
    elif job == "text":
        contents = read_plain_text(data)
    else:
        contents = read_any(msgspec.msgpack.decode(data, type=RawFile))
    sys.stdout.buffer.write(msgspec.msgpack.encode(contents))


if __name__ == "__main__":
    main(*sys.argv[1:])
