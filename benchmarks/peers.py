"""Measure Samestream, nanobot and Hermes in one run. Prints a Markdown table; exits with 1 if a target is missed.

    ./run python benchmarks/peers.py --chart docs/peers.svg

Each agent uses its OpenAI-compatible adapter against the tests' stand-in, which answers at once with 60 words.
The window is 200,000 tokens, so nothing is compacted. A turn counts only if it made exactly one model request, that
request held the whole conversation, and the answer came back. Times are medians, less the stand-in's own time. The
sides take turns, with a pause between, so that load hits all alike: compare within one run only. A target that is a
share is a share of nanobot's figure.

- Whole turn: from sending a message on an open connection to the end of the turn, with 200 turns behind it.
  Samestream is driven through its Python client, `nanobot gateway` over its WebSocket channel, and `hermes gateway
  run` over its IRC channel, which keeps its agent from turn to turn; its HTTP API builds one for each, and is slower.
  Hermes's turn ends when the answer arrives. Its channel then pauses and records the delivery, uncounted.
- The turn's floor: one HTTP request and three commits, sampled in turn with the agents. The request is Samestream's
  own at that depth, already serialised, sent by plain httpx2 on a kept connection; the answer is read to its end and
  not parsed. Each commit adds one row through plain sqlite3 (WAL, synchronous=FULL) beside the homes: the message, a
  digest, the answer. The journal has its full size already, as in a ledger in use. The floor leaves out the exchange
  between client and resident, which the whole turn includes.
- One-shot commands: wall time of `samestream say`, `nanobot agent -m` and `hermes -z`, on homes that a first,
  unmeasured run made. "From cold" follows `samestream stop`, so it includes starting the resident. The peers' commands
  use no long-running process, so each has one figure for both rows. `hermes -z` starts a new conversation each time;
  the other two carry theirs on.
- Memory: RSS of the long-running process and all its children, after the first 15 turns of a new home.
- Disk: growth of the home's files between two clean stops, less the text of messages and answers, per turn. That
  includes the logs that Samestream and Hermes keep there; nanobot logs to its terminal, which is not counted.
- Instructions and tool schemas: the messages and tools of the first request as compact JSON, less the user's text.
  Hermes offers the tools that it finds usable, so its figure depends on the machine: a browser adds several.

All run with compiled bytecode, and their homes lie in `benchmarks/.peers/`, because a temporary folder may be in
memory, where a sync costs nothing. The peers are installed there too, without extras, on the same Python, and their
Python may reach loopback only. They keep their default settings but for the model, the channel and the following.
nanobot's background jobs are off, and it gets its tokeniser's vocabulary from disk. Hermes's side requests are off
(titles, memory and skill reviews, the curator), as are its catalogue refresh, installs, command scanner and restart
notices. A KB is 1,000 bytes.
"""

import argparse
import os
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))

import chart
import install
import measures
import report
from agents import WINDOW, Hermes, Nanobot, Samestream
from support.standin import StandIn
from talk import Talk


def main() -> int:
    """Install the peers, measure all three agents, print the table, and return the exit status."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--nanobot", type=Path, metavar="VENV", help=f"an environment that has {install.NANOBOT}")
    parser.add_argument("--hermes", type=Path, metavar="VENV", help=f"an environment that has {install.HERMES}")
    parser.add_argument("--chart", type=Path, metavar="FILE", help="also draw the figures, as SVG")
    parser.add_argument("--runs", type=int, default=21, help="samples in each median (default: %(default)s)")
    options = parser.parse_args()
    if options.runs < 1:
        parser.error("--runs must be at least 1")
    if options.chart and (options.chart.is_dir() or not options.chart.parent.is_dir()):
        parser.error("--chart must name a file in a folder that exists")

    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    install.compile_samestream()
    nanobot = install.apart(install.NANOBOT, options.nanobot)
    vocabulary = install.vocabulary()
    hermes = install.apart(install.HERMES, options.hermes)
    plotting = install.apart(install.MATPLOTLIB) if options.chart else None
    with StandIn(WINDOW, strict=False) as model, tempfile.TemporaryDirectory(dir=install.CACHE) as folder:

        def ours(name: str, api: str = "openai") -> Talk:
            url = model.url if api == "openai" else model.origin
            return Talk(Samestream(Path(folder, f"samestream-{name}"), api, url), model)

        def agents(name: str) -> list[Talk]:
            """Make a new home for each agent, in the order of the table's columns."""
            return [
                ours(name),
                Talk(Nanobot(Path(folder, f"nanobot-{name}"), model.url, nanobot, vocabulary), model),
                Talk(Hermes(Path(folder, f"hermes-{name}"), model.url, hermes), model),
            ]

        rows = [
            *measures.conversation(agents("talk"), ours("anthropic", "anthropic"), options.runs),
            *measures.one_shot(agents("say"), options.runs),
            *measures.line_a_turn(ours("lines")),
        ]
    rows_by_name = {row.name: row for row in rows}
    distance = report.distance(rows_by_name[measures.TURN], rows_by_name[measures.FLOOR])
    print(report.table(rows), distance, report.hardware(), sep="\n\n", flush=True)
    if plotting:
        chart.draw([rows_by_name[name] for name in measures.CHARTED], options.chart, plotting)
    return 1 if any(row.met is False for row in rows) else 0


if __name__ == "__main__":
    sys.exit(main())
