"""This module chooses a model to run when the owner has named none, and chooses among a model's files."""

from typing import NamedTuple


class KnownModel(NamedTuple):
    """This describes a model on the Hugging Face hub, and the machine that it needs."""

    repository: str
    # The whole machine needs this much memory, which leaves room for its other work.
    memory_gb: float
    # With this many cores and no GPU, the model is fast enough to chat with.
    cores: int
    window: int


# The best comes first. Qwen3 calls tools and knows Chinese. SmolLM2 does neither, and is for hubs that refuse Qwen3.
KNOWN_MODELS = [
    KnownModel("Qwen/Qwen3-8B-GGUF", memory_gb=15, cores=8, window=16_384),
    KnownModel("Qwen/Qwen3-4B-GGUF", memory_gb=7, cores=4, window=8192),
    KnownModel("Qwen/Qwen3-1.7B-GGUF", memory_gb=5, cores=2, window=8192),
    KnownModel("Qwen/Qwen3-0.6B-GGUF", memory_gb=3, cores=1, window=8192),
    KnownModel("HuggingFaceTB/SmolLM2-1.7B-Instruct", memory_gb=7, cores=6, window=4096),
    KnownModel("HuggingFaceTB/SmolLM2-360M-Instruct", memory_gb=1.8, cores=1, window=4096),
    KnownModel("HuggingFaceTB/SmolLM2-135M-Instruct", memory_gb=0, cores=1, window=4096),
]
DEFAULT_WINDOW = 8192
PREFERRED_QUANTISATIONS = ("q4_k_m", "q4_k_s", "q4_0", "q5_k_m", "q6_k", "q8_0")


def models_for_machine(memory_gb: float, cores: int) -> list[str]:
    """Return the repositories of the models that such a machine can run, the best first."""
    return [model.repository for model in KNOWN_MODELS if model.memory_gb <= memory_gb and model.cores <= cores]


def window_for(name: str) -> int:
    """Return the window with which to run this model when the config gives none."""
    for model in KNOWN_MODELS:
        if model.repository == name:
            return model.window
    return DEFAULT_WINDOW


def choose_files(files: list[str], wanted: str) -> list[str]:
    """Return the GGUF file to run, followed by its other parts if it is split. The list is empty if none fits.

    `wanted` is part of the file's name. If it is empty, a preferred quantisation is chosen, or failing that any file.
    """
    model_files = sorted(name for name in files if _is_model_file(name))
    name_parts = [wanted.lower()] if wanted else [*PREFERRED_QUANTISATIONS, ""]
    for name_part in name_parts:
        for name in model_files:
            if name_part in name.lower():
                return _with_other_parts(name, model_files)
    return []


def _is_model_file(name: str) -> bool:
    """Tell whether the file holds a model. One named "mmproj" holds only a model's adapter for pictures."""
    return name.lower().endswith(".gguf") and "mmproj" not in name.lower()


def _with_other_parts(name: str, model_files: list[str]) -> list[str]:
    """Return all the parts of a file. Those of a split one are named like "STEM-00001-of-00003.gguf"."""
    stem, separator, _ = name.partition("-00001-of-")
    if not separator:
        return [name]
    return [part for part in model_files if part.startswith(f"{stem}-0")]
