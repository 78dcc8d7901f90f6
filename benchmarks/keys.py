"""What it costs to look for keys in a text, ordinary or hostile. Prints a Markdown table.

    ./run python benchmarks/keys.py

Each text is searched at two sizes, so that a cost which grows faster than the text would show. The hostile texts repeat
the start of each format, and the slowest of them is reported. Times are of the processor.
"""

import base64
import random
import time
from pathlib import Path

from samestream.core.secrets.formats import PREFIXED
from samestream.home.keys import find_keys

SIZES = (100_000, 1_000_000)
ARMOUR = "-----{} PRIVATE KEY-----"
HOSTILE = [
    *(key_format.prefixes[0] + rest for key_format in PREFIXED for rest in ("-", "a1B-")),
    "://a:",
    "://a:b@c ",
    "api_key=",
    "eyJaaaaaaaaa.ey",
    ARMOUR.format("BEGIN") + "A" * 16,
    "A" * 50 + ARMOUR.format("END"),
]


def nanoseconds_a_character(piece: str, size: int) -> float:
    text = (piece * (size // len(piece) + 1))[:size]
    began = time.process_time()
    find_keys(text)
    return (time.process_time() - began) * 1e9 / size


def main() -> None:
    find_keys("ghp_" + "a1B" * 12)  # This loads the library.
    sources = sorted((Path(__file__).parents[1] / "src").rglob("*.py"))
    texts = {
        "prose": "The heron came back to the river. 今天桂林下雨了。",
        "this project's code": "".join(path.read_text() for path in sources),
        "Base64": base64.b64encode(random.Random(0).randbytes(SIZES[-1])).decode(),
        "the slowest hostile text": max(HOSTILE, key=lambda piece: nanoseconds_a_character(piece, SIZES[0])),
    }
    print("| nanoseconds a character | of 100,000 | of 1,000,000 |\n|---|--:|--:|")
    for name, piece in texts.items():
        print(f"| {name} |", *(f"{nanoseconds_a_character(piece, size):,.0f} |" for size in SIZES))


if __name__ == "__main__":
    main()
