"""What the stand-in model answers to a sleep or a settle, and talk for it to be about."""

import json
from datetime import UTC, datetime

from support.standin import Answer
from support.standin.server import side_turn_of

FILLER = "And now for something else altogether, at some length. " * 6
SISTER = "My sister is Ottoline."
LEEDS = "My sister Ottoline lives in Leeds."
APIS = ["openai", "responses", "anthropic", "ollama"]


def today():
    return str(datetime.now(UTC).date())


def write(path, text, **more):
    """Return a call of the `write` tool."""
    return ("write", {"path": path, "text": text, **more})


def fact(quote, fact=None, note="sister", **more):
    """Return the call that makes a note of one fact, which rests on the quote. The note must not exist yet."""
    return write(f"silt/{note}.md", f"- {fact or quote}", quote=quote, **more)


def dream(*rounds, summary="We talked.", **options):
    """Return a model for a side turn. It makes each round, which is a call or a list of calls, and then sums up.

    A model without tools picks the calls' quotes instead.
    """
    rounds = [calls if isinstance(calls, list) else [calls] for calls in rounds]
    remaining = []

    def answer(body):
        side_turn = side_turn_of(body)
        if not side_turn:
            quotes = [arguments["quote"] for calls in rounds for _, arguments in calls]
            return Answer(json.dumps({"summary": summary, "notes": quotes}), **options)
        if len(side_turn) == 1:
            remaining[:] = rounds
        if remaining:
            return Answer(calls=remaining.pop(0))
        return Answer(summary, **options)

    return answer


def sleep_on(life, model, said, *rounds):
    """Say something, sleep with these rounds of calls, and return what the owner is told."""
    texts = [said] if isinstance(said, str) else said
    life.say(FILLER, *texts)
    model.dream = dream(*rounds)
    done = life.attempt("sleep")
    assert done.returncode == 0, done.stderr
    return done.stderr


def verdicts(life):
    """Return the review's verdict on each proposed fact, with its reason."""
    return [(entry["body"]["verdict"], entry["body"].get("why")) for entry in life.entries("candidate")]


def turns(count, start=0):
    """Return messages that are long enough to fill a small bench."""
    return [f"turn{n} " + "word " * 100 for n in range(start, start + count)]


def unshaped(body):
    """Return a request without the fields that say what shape its answer must have."""
    shaping = ("response_format", "tool_choice", "text", "format", "output_config")
    return {name: value for name, value in body.items() if name not in shaping}


def standings(life):
    """Return for each message whether the model still sees it."""
    return [entry["standing"] for entry in life.entries("message")]
