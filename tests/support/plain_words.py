"""Helpers that have the stand-in model call `take_back`, and that look at what a model can still find."""

import json

from support.actions import ask, waiting
from support.life import dumped
from support.standin import Answer

LOAN = "The loan from Brindlewick is due in March."
CHOIR = "The choir sings in Ghent."


def take_back(how, **arguments):
    return "take_back", {"how": how, **arguments}


def script(model, how, reply="As you wish.", **arguments):
    """Have the model call the tool in its next turn, and then reply."""
    model.script(Answer(calls=[take_back(how, **arguments)]), Answer(reply))


def note(life, model, said, path="silt/money.md"):
    """Say something, and have the agent put it in a note."""
    old = life.read(path).strip() if (life.path / path).exists() else ""
    ask(
        life, model, ("write", {"path": path, "old": old, "text": f"{old}\n- {said}".strip(), "quote": said}), text=said
    )
    assert said in life.read(path)


def next_request(life, model, trust=None):
    life.say("And now?", trust=trust)
    return dumped(model.requests[-1])


def recalled(life, model, query, trust=None):
    """Return what the model is told when it searches."""
    return ask(life, model, ("recall", {"query": query}), trust=trust)[0]


def approve_newest(life):
    """Approve the newest order, and return its receipt."""
    return json.loads(life.attempt("orders", "approve", str(waiting(life)[-1]["seq"]), "--json").stdout)
