"""This module finds a model's file on the disk or in the Hugging Face cache, or downloads it from the hub.

A model's name is an absolute path, or `owner/repository`, which may be followed by `:Q8_0` or by `/file.gguf`.
"""

import hashlib
import os
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import BinaryIO, NamedTuple, TypeAlias

import httpx2
import huggingface_hub
from filelock import FileLock
from huggingface_hub import constants
from huggingface_hub.file_download import repo_folder_name

from samestream.models.embedded import catalogue

# This is called with a label for the work, the amount that is done, and the total.
ProgressCallback: TypeAlias = Callable[[str, int, int], None]

# A repository whose name begins with this can be converted to GGUF here, from these files.
CONVERTIBLE_PREFIX = "HuggingFaceTB/SmolLM2-"
CONVERSION_FILES = ("config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors")
METADATA_TIMEOUT_SECONDS = 20
DOWNLOAD_TIMEOUT_SECONDS = 60
SHA256_HEX_CHARS = 64


class NoModelFileError(Exception):
    """The repository has no GGUF file that fits the name, and none can be made from it."""


class _HubName(NamedTuple):
    """This holds the parts of a name that is not a path."""

    repository: str
    wanted: str  # This is a file's name or a quantisation, or it is empty.


def is_path(name: str) -> bool:
    return os.path.isabs(name)


def find_on_disk(name: str) -> Path | None:
    """Return the model's file if all of it is on this machine. This never uses the network."""
    if is_path(name):
        return Path(name) if Path(name).is_file() else None
    repository, wanted = _parse_name(name)
    if not wanted and _converted_file(repository).exists():
        return _converted_file(repository)
    for snapshot in _cache_folder(repository).glob("snapshots/*"):
        files = [str(file.relative_to(snapshot)) for file in snapshot.rglob("*")]
        parts = catalogue.choose_files(files, wanted)
        if parts and _has_all_parts(parts):
            return snapshot / parts[0]
    return None


def download_model(name: str, on_progress: ProgressCallback) -> Path:
    """Download a model, convert it if need be, and return the file to give to llama.cpp."""
    repository, wanted = _parse_name(name)
    listing = huggingface_hub.model_info(repository, timeout=METADATA_TIMEOUT_SECONDS).siblings or []
    parts = catalogue.choose_files([file.rfilename for file in listing], wanted)
    if parts:
        paths = [download_file(repository, part, on_progress) for part in parts]
        return paths[0]  # llama.cpp finds the other parts beside the first.
    if wanted or not repository.startswith(CONVERTIBLE_PREFIX):
        raise NoModelFileError
    return _download_and_convert(repository, on_progress)


def download_file(repository: str, file: str, on_progress: ProgressCallback) -> Path:
    """Download one file into the Hugging Face cache, and return its path there.

    The hub's client would start an interrupted download again. So a large file is downloaded here, where it can be
    resumed, and is put where the client will find it. The hub gives a large file its SHA-256 as its ETag.
    """
    url = huggingface_hub.hf_hub_url(repository, file)
    metadata = huggingface_hub.get_hf_file_metadata(url, timeout=METADATA_TIMEOUT_SECONDS)
    if metadata.etag and metadata.size and _looks_like_sha256(metadata.etag):
        blob = _cache_folder(repository) / "blobs" / metadata.etag
        blob.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(blob.with_suffix(".lock")):
            if not blob.exists():
                _download_blob(url, blob, metadata.size, partial(on_progress, f"{repository}/{file}"))
    return Path(huggingface_hub.hf_hub_download(repository, file))


def _parse_name(name: str) -> _HubName:
    location, _, quantisation = name.partition(":")
    owner, _, rest = location.partition("/")
    repository, _, file = rest.partition("/")
    return _HubName(f"{owner}/{repository}", file or quantisation)


def _has_all_parts(parts: list[str]) -> bool:
    """Tell whether no part is missing. The name of a split file's first part says how many there are."""
    first = parts[0]
    return "-of-" not in first or first.endswith(f"-00001-of-{len(parts):05d}.gguf")


def _looks_like_sha256(etag: str) -> bool:
    return len(etag) == SHA256_HEX_CHARS and etag.isalnum()


def _download_and_convert(repository: str, on_progress: ProgressCallback) -> Path:
    # The converter needs gguf and numpy, which are slow to import and seldom needed.
    from samestream.models.embedded.convert import convert_to_gguf

    paths = [download_file(repository, file, on_progress) for file in CONVERSION_FILES]
    converted = _converted_file(repository)
    with FileLock(converted.with_suffix(".lock")):
        if not converted.exists():
            convert_to_gguf(paths[-1].parent, converted, partial(on_progress, "GGUF"))
    return converted


def _download_blob(url: str, blob: Path, size: int, on_progress: Callable[[int, int], None]) -> None:
    """Download a file, or the rest of it. It gets the name `blob`, which is its SHA-256, only if that matches."""
    unfinished = blob.with_suffix(".partial")
    token = huggingface_hub.get_token()
    with unfinished.open("ab") as file:
        if file.tell() < size:
            _append_rest(url, token, file, size, on_progress)
    with unfinished.open("rb") as downloaded:
        if hashlib.file_digest(downloaded, "sha256").hexdigest() != blob.name:
            unfinished.unlink()
            raise OSError("SHA-256 mismatch")
    unfinished.rename(blob)


def _append_rest(
    url: str, token: str | None, file: BinaryIO, size: int, on_progress: Callable[[int, int], None]
) -> None:
    """Ask for the bytes that `file` still lacks, and write them to it."""
    headers = {"Range": f"bytes={file.tell()}-"}
    if token:
        headers["Authorization"] = f"Bearer {token}"
    with httpx2.stream(
        "GET", url, headers=headers, follow_redirects=True, timeout=DOWNLOAD_TIMEOUT_SECONDS
    ) as response:
        huggingface_hub.hf_raise_for_status(response)
        if response.status_code != httpx2.codes.PARTIAL_CONTENT:
            # The server has ignored the range, and sends the file from its start.
            file.truncate(0)
            file.seek(0)
        for chunk in response.iter_bytes():
            file.write(chunk)
            on_progress(file.tell(), size)


def _cache_folder(repository: str) -> Path:
    return Path(constants.HF_HUB_CACHE) / repo_folder_name(repo_id=repository, repo_type="model")


def _converted_file(repository: str) -> Path:
    file_name = repository.replace("/", "--") + "-Q8_0.gguf"
    return huggingface_hub.cached_assets_path("samestream", "gguf") / file_name
