"""What the stand-in answers to a sleep or a settle, and talk for it to be about."""

import json
from datetime import UTC, datetime

from support.standin import Answer

FILLER = "And now for something else altogether, at some length. " * 6


def today():
    return str(datetime.now(UTC).date())


def fact(quote, fact=None, note="sister", **more):
    return {"quote": quote, "fact": fact or quote, "note": note, **more}


def dream(*facts, summary="We talked.", **options):
    return Answer(json.dumps({"summary": summary, "notes": facts}), **options)


def sleep_on(life, model, said, *facts):
    """Say something, and sleep with these facts proposed. Gives what the owner is told."""
    life.say(FILLER, *([said] if isinstance(said, str) else said))
    model.dream = dream(*facts)
    done = life.attempt("sleep")
    assert done.returncode == 0, done.stderr
    return done.stderr


def verdicts(life):
    return [(entry["body"]["verdict"], entry["body"].get("why")) for entry in life.entries("candidate")]


SISTER = "My sister is Ottoline."

LEEDS = "My sister Ottoline lives in Leeds."

APIS = ["openai", "responses", "anthropic", "ollama"]


def turns(count, start=0):
    return [f"turn{n} " + "word " * 100 for n in range(start, start + count)]


def unshaped(body):
    return {
        k: v for k, v in body.items() if k not in ("response_format", "tool_choice", "text", "format", "output_config")
    }


def standings(life):
    return [entry["standing"] for entry in life.entries("message")]
