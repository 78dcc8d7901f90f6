"""Which model to run when the owner has named none."""

from typing import NamedTuple


class KnownModel(NamedTuple):
    repository: str
    memory_gb: float  # of the whole machine, leaving room for its other work
    cores: int  # for a pace that one can chat at without a GPU
    window: int


# Best first. Qwen3 calls tools and knows Chinese. SmolLM2 does neither, and is for hubs that refuse Qwen3.
CANDIDATES = [
    KnownModel("Qwen/Qwen3-8B-GGUF", 15, 8, 16_384),
    KnownModel("Qwen/Qwen3-4B-GGUF", 7, 4, 8192),
    KnownModel("Qwen/Qwen3-1.7B-GGUF", 5, 2, 8192),
    KnownModel("Qwen/Qwen3-0.6B-GGUF", 3, 1, 8192),
    KnownModel("HuggingFaceTB/SmolLM2-1.7B-Instruct", 7, 6, 4096),
    KnownModel("HuggingFaceTB/SmolLM2-360M-Instruct", 1.8, 1, 4096),
    KnownModel("HuggingFaceTB/SmolLM2-135M-Instruct", 0, 1, 4096),
]
QUANTISATIONS = ("q4_k_m", "q4_k_s", "q4_0", "q5_k_m", "q6_k", "q8_0")


def suited(memory_gb: float, cores: int) -> list[str]:
    return [each.repository for each in CANDIDATES if each.memory_gb <= memory_gb and each.cores <= cores]


def window_for(name: str) -> int:
    return next((each.window for each in CANDIDATES if each.repository == name), 8192)


def pick(files: list[str], wanted: str) -> list[str]:
    """The GGUF file to run, with its other parts if it is split. `wanted` is part of a name, or empty."""
    models = sorted(name for name in files if name.lower().endswith(".gguf") and "mmproj" not in name.lower())
    for mark in (wanted.lower(),) if wanted else (*QUANTISATIONS, ""):
        for name in models:
            if mark in name.lower():
                stem, split, _ = name.partition("-00001-of-")
                return [part for part in models if part.startswith(f"{stem}-0")] if split else [name]
    return []
