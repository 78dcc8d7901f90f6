"""Which calls of one step are asked about together, and which run at the same time."""

import pytest
from pytest import param

from samestream.core.turn.call_order import CallTraits, free_to_begin, split_into_stretches

TRAITS = {
    "read": CallTraits(only_looks=True),
    "write": CallTraits(),
    "fetch": CallTraits(raises_order=True, only_looks=True),
    "run": CallTraits(raises_order=True),
}


@pytest.mark.parametrize(
    "step",
    [
        param("run run fetch", id="orders are raised together"),
        param("fetch read run", id="a look does not part them"),
        param("read | read | run", id="what comes before an order is done first"),
        param("write | run | write | run", id="an order may rest on a change"),
        param("fetch " * 10 + "| fetch fetch", id="a question has a limit"),
    ],
)
def test_a_step_is_split_into_stretches(step):
    names = step.replace("|", "").split()
    stretches = split_into_stretches([TRAITS[name] for name in names])
    assert " | ".join(" ".join(names[stretch]) for stretch in stretches) == step


@pytest.mark.parametrize(
    ("stretch", "position", "free"),
    [
        ("fetch read fetch", 0, slice(0, 3)),
        ("fetch run fetch", 0, slice(0, 1)),
        ("run run", 0, slice(0, 1)),
        ("run fetch fetch", 0, slice(0, 1)),
        ("run fetch fetch", 1, slice(1, 3)),
    ],
)
def test_only_neighbours_that_look_run_together(stretch, position, free):
    assert free_to_begin([TRAITS[name] for name in stretch.split()], position) == free
