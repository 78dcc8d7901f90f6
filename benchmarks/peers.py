"""Measure Samestream beside nanobot, in one run. Prints a Markdown table; exits with 1 if a target is missed.

    ./run python benchmarks/peers.py

Both agents use their OpenAI-compatible adapter against the tests' stand-in, which answers at once with 60 words.
The window is 200,000 tokens, so nothing is compacted. A turn counts only if it made exactly one model request, that
request held the whole conversation, and the answer came back. Times are medians, less the stand-in's own time. The
sides take turns, with a pause between, so that load hits both alike: compare within one run only.

- Whole turn: from sending a message on an open connection to the end of the turn, with 200 turns behind it.
  Samestream is driven through its Python client, `nanobot gateway` over its WebSocket channel.
- One-shot commands: wall time of `samestream say` and `nanobot agent -m`, on homes that a first, unmeasured run made.
  "From cold" follows `samestream stop`, so it includes starting the resident.
- Memory: RSS of the long-running process and all its children, after the first 15 turns of a new home.
- Disk: growth of the home's files between two clean stops, less the text of messages and answers, per turn.
- Instructions and tool schemas: the messages and tools of the first request as compact JSON, less the user's text.

Both sides run with compiled bytecode, and their homes lie in `benchmarks/.peers/`, because a temporary folder may be
in memory, where a sync costs nothing. nanobot is installed there too, on the same Python, with its default settings
but for the model, the ports and its background jobs. It gets its tokeniser's vocabulary from disk and may reach
loopback only. A KB is 1,000 bytes.
"""

import argparse
import os
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))

import install
import measures
import report
from agents import WINDOW, Nanobot, Samestream
from standin import StandIn
from talk import Talk


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--nanobot", type=Path, metavar="VENV", help=f"an environment that has {install.NANOBOT}")
    parser.add_argument("--runs", type=int, default=11, help="samples in each median (default: %(default)s)")
    options = parser.parse_args()
    if options.runs < 1:
        parser.error("--runs must be at least 1")

    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    install.compile_samestream()
    environment, vocabulary = install.nanobot(options.nanobot), install.vocabulary()
    with StandIn(WINDOW, strict=False) as model, tempfile.TemporaryDirectory(dir=install.CACHE) as folder:

        def ours(name: str, api: str = "openai") -> Talk:
            url = model.url if api == "openai" else model.origin
            return Talk(Samestream(Path(folder, f"samestream-{name}"), api, url), model)

        def theirs(name: str) -> Talk:
            return Talk(Nanobot(Path(folder, f"nanobot-{name}"), model.url, environment, vocabulary), model)

        rows = [
            *measures.conversation(ours("talk"), theirs("talk"), ours("anthropic", "anthropic"), options.runs),
            *measures.one_shot(ours("say"), theirs("say"), options.runs),
            *measures.line_a_turn(ours("lines")),
        ]
    print(report.table(rows), report.hardware(), sep="\n\n")
    return 1 if any(row.met is False for row in rows) else 0


if __name__ == "__main__":
    sys.exit(main())
