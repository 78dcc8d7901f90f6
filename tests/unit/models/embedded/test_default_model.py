"""Which embedded model suits a machine."""

import pytest

from samestream.models.embedded import catalogue


@pytest.mark.parametrize(
    ("memory", "cores", "first"),
    [(64, 12, "Qwen3-8B"), (64, 2, "Qwen3-1.7B"), (7.6, 8, "Qwen3-4B"), (3.7, 4, "Qwen3-0.6B"), (0.9, 1, "135M")],
)
def test_the_default_suits_the_machine(memory, cores, first):
    assert first in catalogue.models_for_machine(memory, cores)[0]
