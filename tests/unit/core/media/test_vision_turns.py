"""A picture keeps the talk with a model that sees."""

import pytest
from pytest import param

from samestream.core.entries import Attached
from samestream.core.media.vision_turns import needs_vision
from support.entry_builders import bench_of, exchange, message, turn, view

PHOTO = Attached("a.jpg", "picture", picture=b"jpeg")


@pytest.mark.parametrize(("later_turns", "needed"), [(0, True), (2, True), (3, False)])
def test_a_picture_needs_a_model_that_sees_for_three_turns(later_turns, needed):
    later = [each for n in range(later_turns) for each in exchange(3 + 3 * n)]
    assert needs_vision(bench_of(message(1, files=[PHOTO]), turn(2, 1), *later)) is needed


@pytest.mark.parametrize(
    "entries",
    [
        param([], id="an empty bench"),
        param([message(2, files=[Attached("a.txt", "text")], visit=1), turn(3, 2)], id="a text file"),
        param([message(2, files=[PHOTO], visit=7), turn(3, 2)], id="another visit's picture"),
        param([message(2, files=[PHOTO], visit=1)], id="a picture in the queue"),
    ],
)
def test_nothing_else_needs_a_model_that_sees(entries):
    assert not needs_vision(bench_of(*entries, view=view(1)))
