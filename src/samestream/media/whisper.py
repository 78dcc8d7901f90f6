"""Whisper on this machine, from its makers' own files, which are converted once for faster-whisper."""

import io
import json
import shutil
from pathlib import Path
from typing import Any

import av
import huggingface_hub as hf
import numpy as np
from ctranslate2.specs import WhisperSpec
from faster_whisper import WhisperModel
from filelock import FileLock
from numpy.typing import NDArray
from safetensors.numpy import load_file

from samestream.models.embedded.hub import Meter, download

RATE, LONGEST = 16_000, 10 * 60  # samples a second; seconds
KEPT = ("tokenizer.json", "preprocessor_config.json")


def decoded(data: bytes) -> NDArray[Any] | None:
    """None if it is too long. Only containers that cannot point to other files are opened."""
    resampler, pieces, samples = av.AudioResampler("flt", "mono", RATE), [np.zeros(0, np.float32)], 0
    allowed = {"format_whitelist": "ogg,mp3,mov,wav,flac,aac,amr,matroska"}
    with av.open(io.BytesIO(data), "r", options=allowed) as container:
        for frame in container.decode(audio=0):
            for each in resampler.resample(frame):
                pieces.append(each.to_ndarray()[0])
                if (samples := samples + each.samples) > LONGEST * RATE:
                    return None
    return np.concatenate(pieces)


def transcribed(sound: NDArray[Any], folder: Path) -> str:
    """Silence is left out, since Whisper makes words up for it."""
    segments, _ = WhisperModel(str(folder), device="cpu", compute_type="int8").transcribe(sound, vad_filter=True)
    return "".join(segment.text for segment in segments)


def obtain(name: str, meter: Meter) -> Path:
    """`name` is a repository such as openai/whisper-small, or the folder of a model for faster-whisper."""
    if Path(name).is_absolute():
        return Path(name)
    folder = hf.cached_assets_path("samestream", "whisper") / name.replace("/", "--")
    with FileLock(f"{folder}.lock"):
        if not folder.exists():
            files = (*KEPT, "config.json", "generation_config.json", "model.safetensors")
            source, draft = [download(name, file, meter) for file in files][-1].parent, Path(f"{folder}.partial")
            draft.mkdir(exist_ok=True)
            _converted(source).save(str(draft))
            for file in KEPT:
                shutil.copyfile(source / file, draft / file)
            draft.rename(folder)
    return folder


def _converted(source: Path) -> Any:
    config, decoding, tokenizer = (
        json.loads((source / f"{name}.json").read_bytes()) for name in ("config", "generation_config", "tokenizer")
    )
    weights = {
        k.removeprefix("model."): v.astype(np.float32) for k, v in load_file(source / "model.safetensors").items()
    }
    spec = WhisperSpec(
        *(config[f"{side}_{n}"] for side in ("encoder", "decoder") for n in ("layers", "attention_heads"))
    )

    def linear(target: Any, *names: str) -> None:
        """Several are stacked into one. Keys have no bias."""
        target.weight = np.concatenate([weights[f"{name}.weight"] for name in names])
        zeros = np.zeros(len(target.weight) // len(names), np.float32)
        target.bias = np.concatenate([weights.get(f"{name}.bias", zeros) for name in names])

    def norm(target: Any, name: str) -> None:
        target.gamma, target.beta = weights[f"{name}.weight"], weights[f"{name}.bias"]

    def attention(target: Any, name: str, *groups: str) -> None:
        norm(target.layer_norm, f"{name}_layer_norm")
        for each, group in zip(target.linear, (*groups, "out"), strict=True):
            linear(each, *(f"{name}.{part}_proj" for part in group.split()))

    for side, stack in (("encoder", spec.encoder), ("decoder", spec.decoder)):
        stack.position_encodings.encodings = weights[f"{side}.embed_positions.weight"]
        norm(stack.layer_norm, f"{side}.layer_norm")
        for number, layer in enumerate(stack.layer):
            at = f"{side}.layers.{number}"
            attention(layer.self_attention, f"{at}.self_attn", "q k v")
            if side == "decoder":
                attention(layer.attention, f"{at}.encoder_attn", "q", "k v")
            norm(layer.ffn.layer_norm, f"{at}.final_layer_norm")
            linear(layer.ffn.linear_0, f"{at}.fc1")
            linear(layer.ffn.linear_1, f"{at}.fc2")
    linear(spec.encoder.conv1, "encoder.conv1")
    linear(spec.encoder.conv2, "encoder.conv2")
    spec.decoder.embeddings.weight = spec.decoder.projection.weight = weights["decoder.embed_tokens.weight"]
    ids = tokenizer["model"]["vocab"] | {token["content"]: token["id"] for token in tokenizer["added_tokens"]}
    spec.register_vocabulary(sorted(ids, key=ids.get))
    spec.config.suppress_ids, spec.config.suppress_ids_begin = (
        decoding["suppress_tokens"],
        decoding["begin_suppress_tokens"],
    )
    spec.config.lang_ids = sorted(decoding.get("lang_to_id", {}).values())
    spec.config.alignment_heads = decoding.get("alignment_heads", [])
    spec.validate()
    spec.optimize("int8")
    return spec
