"""SmolLM2 from safetensors to GGUF, for hubs that serve no GGUF file."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import gguf
from gguf.utility import SafetensorsLocal
from numpy.typing import NDArray

Q8 = gguf.GGMLQuantizationType.Q8_0


def convert(folder: Path, target: Path, meter: Callable[[int, int], None]) -> None:
    config = json.loads((folder / "config.json").read_bytes())
    draft = target.with_suffix(".partial")
    writer = gguf.GGUFWriter(draft, "llama")
    _describe(writer, config)
    _add_tokenizer(writer, folder, config)
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    tensors = SafetensorsLocal(folder / "model.safetensors").tensors
    for done, (name, tensor) in enumerate(tensors.items(), 1):
        weights = gguf.dequantize(tensor.mmap_bytes(), gguf.GGMLQuantizationType[tensor.dtype]).reshape(tensor.shape)
        if count := heads.get(name.split(".")[-2]):
            weights = _interleaved(weights, count)
        new_name = names.get_name(name, try_suffixes=(".weight",)) or name
        if weights.ndim == 2:
            writer.add_tensor(new_name, gguf.quantize(weights, Q8), raw_dtype=Q8)
        else:
            writer.add_tensor(new_name, weights)
        meter(done, len(tensors))
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    draft.rename(target)


def _interleaved(weights: NDArray[Any], heads: int) -> NDArray[Any]:
    """ggml rotates neighbouring rows, where the original rotates the two halves of each head."""
    return weights.reshape(heads, 2, -1, weights.shape[1]).swapaxes(1, 2).reshape(weights.shape)


def _describe(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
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
    tokenizer = json.loads((folder / "tokenizer.json").read_bytes())
    vocabulary = tokenizer["model"]["vocab"]
    special = {token["content"] for token in tokenizer["added_tokens"] if token["special"]}
    tokens = sorted(vocabulary, key=vocabulary.get)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types([gguf.TokenType.CONTROL if token in special else gguf.TokenType.NORMAL for token in tokens])
    writer.add_token_merges([m if isinstance(m, str) else " ".join(m) for m in tokenizer["model"]["merges"]])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)
    writer.add_chat_template(json.loads((folder / "tokenizer_config.json").read_bytes())["chat_template"])
