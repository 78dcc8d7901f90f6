"""What the stand-in model answers to a sleep or a settle, and talk for it to be about."""

import json
from datetime import UTC, datetime

from support.standin import Answer

FILLER = "And now for something else altogether, at some length. " * 6
SISTER = "My sister is Ottoline."
LEEDS = "My sister Ottoline lives in Leeds."
APIS = ["openai", "responses", "anthropic", "ollama"]


def today():
    return str(datetime.now(UTC).date())


def fact(quote, fact=None, note="sister", **more):
    """Return a fact as a model proposes it: the owner's words, what to note, and in which note."""
    return {"quote": quote, "fact": fact or quote, "note": note, **more}


def dream(*facts, summary="We talked.", **options):
    """Return a model's answer to a sleep, with a summary and these facts."""
    return Answer(json.dumps({"summary": summary, "notes": facts}), **options)


def sleep_on(life, model, said, *facts):
    """Say something, sleep with these facts proposed, and return what the owner is told."""
    texts = [said] if isinstance(said, str) else said
    life.say(FILLER, *texts)
    model.dream = dream(*facts)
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
