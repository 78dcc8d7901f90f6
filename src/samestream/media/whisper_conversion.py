"""This module converts Whisper's published weights to the format of CTranslate2, on which faster-whisper runs.

CTranslate2's own converter would need PyTorch and Transformers. A "spec" is CTranslate2's description of a model or of
one of its layers, whose attributes are filled in with the weights.
"""

import json
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from ctranslate2.specs import WhisperSpec
from numpy.typing import NDArray
from safetensors.numpy import load_file

Weights: TypeAlias = dict[str, NDArray[Any]]

# The conversion reads these files, and tokenizer.json.
CONVERSION_FILES = ("config.json", "generation_config.json", "model.safetensors")


def convert_whisper(original: Path, destination: Path) -> None:
    """Convert the model in the folder `original`, with its weights quantised to 8 bits."""
    config = json.loads((original / "config.json").read_bytes())
    generation_config = json.loads((original / "generation_config.json").read_bytes())
    tokenizer = json.loads((original / "tokenizer.json").read_bytes())

    spec = WhisperSpec(
        config["encoder_layers"],
        config["encoder_attention_heads"],
        config["decoder_layers"],
        config["decoder_attention_heads"],
    )
    _set_weights(spec, original / "model.safetensors")
    spec.register_vocabulary(_vocabulary(tokenizer))
    spec.config.suppress_ids = generation_config["suppress_tokens"]
    spec.config.suppress_ids_begin = generation_config["begin_suppress_tokens"]
    spec.config.lang_ids = sorted(generation_config.get("lang_to_id", {}).values())
    spec.config.alignment_heads = generation_config.get("alignment_heads", [])
    spec.validate()
    spec.optimize("int8")
    spec.save(str(destination))


def _vocabulary(tokenizer: dict[str, Any]) -> list[str]:
    """Return all the tokens, the special ones included, in the order of their ids."""
    added_ids = {token["content"]: token["id"] for token in tokenizer["added_tokens"]}
    token_ids = tokenizer["model"]["vocab"] | added_ids
    return sorted(token_ids, key=token_ids.get)


def _set_weights(spec: Any, path: Path) -> None:
    weights = {name.removeprefix("model."): tensor.astype(np.float32) for name, tensor in load_file(path).items()}
    _set_stack(spec.encoder, weights, "encoder")
    _set_stack(spec.decoder, weights, "decoder")
    _set_linear(spec.encoder.conv1, weights, ["encoder.conv1"])
    _set_linear(spec.encoder.conv2, weights, ["encoder.conv2"])
    # Whisper uses one matrix both to embed tokens and to predict them.
    spec.decoder.embeddings.weight = weights["decoder.embed_tokens.weight"]
    spec.decoder.projection.weight = weights["decoder.embed_tokens.weight"]


def _set_stack(spec: Any, weights: Weights, side: str) -> None:
    """Fill in the encoder or the decoder. They are alike, but the decoder also attends to the encoder's output."""
    spec.position_encodings.encodings = weights[f"{side}.embed_positions.weight"]
    _set_layer_norm(spec.layer_norm, weights, f"{side}.layer_norm")
    for number, layer in enumerate(spec.layer):
        prefix = f"{side}.layers.{number}"
        _set_attention(layer.self_attention, weights, f"{prefix}.self_attn", groups=[["q", "k", "v"], ["out"]])
        if side == "decoder":
            _set_attention(layer.attention, weights, f"{prefix}.encoder_attn", groups=[["q"], ["k", "v"], ["out"]])
        _set_layer_norm(layer.ffn.layer_norm, weights, f"{prefix}.final_layer_norm")
        _set_linear(layer.ffn.linear_0, weights, [f"{prefix}.fc1"])
        _set_linear(layer.ffn.linear_1, weights, [f"{prefix}.fc2"])


def _set_attention(spec: Any, weights: Weights, name: str, groups: list[list[str]]) -> None:
    """Fill in an attention block. CTranslate2 computes each group of projections in a single linear layer."""
    _set_layer_norm(spec.layer_norm, weights, f"{name}_layer_norm")
    for linear, projections in zip(spec.linear, groups, strict=True):
        _set_linear(linear, weights, [f"{name}.{projection}_proj" for projection in projections])


def _set_linear(spec: Any, weights: Weights, names: list[str]) -> None:
    """Stack the named layers into one. A layer without a bias, as the projection of keys is, gets zeros for it."""
    spec.weight = np.concatenate([weights[f"{name}.weight"] for name in names])
    zeros = np.zeros(len(spec.weight) // len(names), np.float32)
    spec.bias = np.concatenate([weights.get(f"{name}.bias", zeros) for name in names])


def _set_layer_norm(spec: Any, weights: Weights, name: str) -> None:
    spec.gamma = weights[f"{name}.weight"]
    spec.beta = weights[f"{name}.bias"]
