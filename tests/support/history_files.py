"""A short history as JSON Lines, and a way to import it."""

import json

HISTORY = [
    ("2023-05-04T09:00:00", "Ada", "Where did you go on holiday?"),
    ("2023-05-04T09:00:10", "Bo", "Lisbon, by train."),
    ("2023-05-04T09:00:20", "Ada", "I bought paintings at the café 🦦"),
    ("2023-06-01T23:30:00", "Bo", "I bought a kettle."),
    ("2024-02-02T10:00:00", "小林", "上周在桂林遇到大雨，顺便把nginx的配置改了。"),
    ("2024-03-02T10:00:00", "小林", "森林里有桂花。"),
    ("2024-04-02T10:00:00", "Bo", "To be or not to be."),
]


def jsonl(rows=HISTORY):
    """Write rows of time, speaker and text as JSON Lines."""
    lines = [{"id": f"m{n}", "at": at, "speaker": who, "text": text} for n, (at, who, text) in enumerate(rows)]
    return "".join(json.dumps(line, ensure_ascii=False) + "\n" for line in lines)


def bring(life, content, run="run"):
    """Import the content as a file. `run` names the method of `Life` that runs the command."""
    life.write("workspace/in.jsonl", content)
    return getattr(life, run)("import", str(life.path / "workspace/in.jsonl"))
