"""The long life that several benchmarks measure, at a small size."""

import pytest

import scale


@pytest.mark.sqlite_only
def test_the_benchmarks_long_life_is_sound_and_goes_on(life):
    life.run("start")
    scale.pile_up(life.path, 500)
    life.run("verify")
    assert life.json("status")["seq"] >= 500
    assert life.run("say", "Still there?") == "Noted.\n"
