"""This module transcribes speech with Whisper on this machine. It needs the `voice` extra.

The model is downloaded as its makers publish it, and is converted once for faster-whisper.
"""

import io
import shutil
from pathlib import Path
from typing import Any

import av
import huggingface_hub as hf
import numpy as np
from faster_whisper import WhisperModel
from filelock import FileLock
from numpy.typing import NDArray

from samestream.media.whisper_conversion import CONVERSION_FILES, convert_whisper
from samestream.models.embedded.hub import ProgressCallback, download_file

SAMPLES_PER_SECOND = 16_000
MAX_RECORDING_SECONDS = 10 * 60
# Only these containers are opened, because others, such as playlists, can point to other files.
ALLOWED_CONTAINERS = "ogg,mp3,mov,wav,flac,aac,amr,matroska"
# faster-whisper reads these files of the original model as they are.
COPIED_FILES = ("tokenizer.json", "preprocessor_config.json")


def decode_audio(data: bytes) -> NDArray[Any] | None:
    """Return a recording as the mono samples that Whisper takes, or None as soon as it proves too long."""
    resampler = av.AudioResampler(format="flt", layout="mono", rate=SAMPLES_PER_SECOND)
    pieces = [np.zeros(0, np.float32)]  # The empty piece lets a recording without any sound be joined too.
    sample_count = 0
    with av.open(io.BytesIO(data), "r", options={"format_whitelist": ALLOWED_CONTAINERS}) as container:
        for frame in container.decode(audio=0):
            for resampled in resampler.resample(frame):
                pieces.append(resampled.to_ndarray()[0])
                sample_count += resampled.samples
                if sample_count > MAX_RECORDING_SECONDS * SAMPLES_PER_SECOND:
                    return None
    return np.concatenate(pieces)


def transcribe(samples: NDArray[Any], model_folder: Path) -> str:
    """Return the words that are spoken. Silence is filtered out first, since Whisper makes words up for it."""
    model = WhisperModel(str(model_folder), device="cpu", compute_type="int8")
    segments, _ = model.transcribe(samples, vad_filter=True)
    return "".join(segment.text for segment in segments)


def prepare_model(name: str, on_progress: ProgressCallback) -> Path:
    """Return the folder of a model for faster-whisper, which is downloaded and converted the first time.

    `name` is a repository such as openai/whisper-small, or the absolute path of a folder that is converted already.
    """
    if Path(name).is_absolute():
        return Path(name)
    folder = hf.cached_assets_path("samestream", "whisper") / name.replace("/", "--")
    with FileLock(f"{folder}.lock"):
        if not folder.exists():
            _download_and_convert(name, folder, on_progress)
    return folder


def _download_and_convert(repository: str, folder: Path, on_progress: ProgressCallback) -> None:
    """Build the model under another name and then rename it, so that a folder which exists is always complete."""
    paths = [download_file(repository, file, on_progress) for file in COPIED_FILES + CONVERSION_FILES]
    original = paths[-1].parent
    unfinished = Path(f"{folder}.partial")
    unfinished.mkdir(exist_ok=True)
    convert_whisper(original, unfinished)
    for file in COPIED_FILES:
        shutil.copyfile(original / file, unfinished / file)
    unfinished.rename(folder)
