"""This module converts SmolLM2 from safetensors to GGUF, for hubs that serve no GGUF file."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import gguf
from gguf.utility import SafetensorsLocal
from numpy.typing import NDArray

QUANTISATION = gguf.GGMLQuantizationType.Q8_0


def convert_to_gguf(folder: Path, destination: Path, on_progress: Callable[[int, int], None]) -> None:
    """Convert the model in `folder`. `on_progress` gets the number of tensors that are done, and their total.

    The file gets its name only when it is complete, so an interrupted conversion is never taken for a model.
    """
    config = json.loads((folder / "config.json").read_bytes())
    partial = destination.with_suffix(".partial")
    writer = gguf.GGUFWriter(partial, "llama")
    _add_architecture(writer, config)
    _add_tokenizer(writer, folder, config)
    _add_tensors(writer, folder, config, on_progress)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    partial.rename(destination)


def _add_architecture(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_Q8_0)
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])


def _add_tokenizer(writer: gguf.GGUFWriter, folder: Path, config: dict[str, Any]) -> None:
    """Add the vocabulary, its merges and the chat template."""
    tokenizer = json.loads((folder / "tokenizer.json").read_bytes())
    token_ids = tokenizer["model"]["vocab"]
    special = {token["content"] for token in tokenizer["added_tokens"] if token["special"]}
    tokens = sorted(token_ids, key=token_ids.get)
    token_types = [gguf.TokenType.CONTROL if token in special else gguf.TokenType.NORMAL for token in tokens]
    # A merge is written as one string or as a pair, depending on the version of the file.
    merges = [merge if isinstance(merge, str) else " ".join(merge) for merge in tokenizer["model"]["merges"]]
    tokenizer_config = json.loads((folder / "tokenizer_config.json").read_bytes())

    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types(token_types)
    writer.add_token_merges(merges)
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)
    writer.add_chat_template(tokenizer_config["chat_template"])


def _add_tensors(
    writer: gguf.GGUFWriter, folder: Path, config: dict[str, Any], on_progress: Callable[[int, int], None]
) -> None:
    """Add the weights under llama.cpp's names. Matrices are quantised, and vectors keep their full precision."""
    name_map = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    heads_by_projection = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    tensors = SafetensorsLocal(folder / "model.safetensors").tensors
    for done, (name, tensor) in enumerate(tensors.items(), start=1):
        stored_type = gguf.GGMLQuantizationType[tensor.dtype]
        weights = gguf.dequantize(tensor.mmap_bytes(), stored_type).reshape(tensor.shape)
        projection = name.split(".")[-2]  # A name is like "model.layers.0.self_attn.q_proj.weight".
        heads = heads_by_projection.get(projection)
        if heads:
            weights = _interleave_rows(weights, heads)
        gguf_name = name_map.get_name(name, try_suffixes=(".weight",)) or name
        if weights.ndim == 2:
            writer.add_tensor(gguf_name, gguf.quantize(weights, QUANTISATION), raw_dtype=QUANTISATION)
        else:
            writer.add_tensor(gguf_name, weights)
        on_progress(done, len(tensors))


def _interleave_rows(weights: NDArray[Any], heads: int) -> NDArray[Any]:
    """Reorder the rows of a query or key matrix for llama.cpp's rotary position embedding.

    It rotates pairs of neighbouring rows, where the original pairs each row with one in the other half of its head.
    """
    halves = weights.reshape(heads, 2, -1, weights.shape[1])
    return halves.swapaxes(1, 2).reshape(weights.shape)
