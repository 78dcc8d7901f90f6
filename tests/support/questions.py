"""Helpers for turns that ask the owner in place. Their action is a configured one, which always asks."""

from support.actions import act
from support.standin import Answer

# This action adds a word to the file `stamps` in the home, and prints it.
STAMP = """[actions.stamp]
command = ["sh", "-c", "echo $0 >> \\"$SAMESTREAM_STAMPS\\"; echo stamped-$0", "{word}"]
arguments = { word = "string" }
risk = "medium"
"""


def stamp_config(life):
    return STAMP.replace("$SAMESTREAM_STAMPS", str(life.path / "stamps"))


def stamps(life):
    return life.read("stamps").split() if (life.path / "stamps").exists() else []


def script_stamps(model, *words, reply="All over."):
    """Have the model ask for these stamps in one step, and then reply."""
    model.script(Answer(calls=[act("stamp", word=word) for word in words]), Answer(reply))


def last_results(model):
    """Return the results of the last step, as the model was told them."""
    messages = model.requests[-1]["messages"]
    calls = next(each["tool_calls"] for each in reversed(messages) if each.get("tool_calls"))
    return [each["content"] for each in messages if each["role"] == "tool"][-len(calls) :]
