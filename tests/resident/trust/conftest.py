"""The fixture that the tests of contracts and visits share."""

import json

import pytest

from support.standin import Answer
from support.visits import SECRET, SUMMED


@pytest.fixture
def past(life, model):
    life.write("user.md", "I am Ada.")
    life.write("silt/bees.md", "The bees swarmed in May.")
    life.write("silt/private/health.md", "I have gout.")
    life.write("workspace/plan", "Dig the pond.")
    life.say(SECRET)
    model.dream = Answer(json.dumps(SUMMED))
    return life
