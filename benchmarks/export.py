"""Import a made-up ChatGPT export of a given size, and give the time and the most memory that it took.

./run python benchmarks/export.py [MEGABYTES]
"""

import json
import os
import random
import subprocess
import sys
import tempfile
import time
import zipfile
from contextlib import suppress
from itertools import repeat
from pathlib import Path

import psutil

PROGRAM = str(Path(sys.executable).with_name("samestream"))


def conversation(number: int, chance: random.Random, words: list[str]) -> dict:
    """Make up one conversation. As in a real export, most of its bytes are the output of tools."""
    mapping = {}
    parent = None
    at = 1_700_000_000 - number * 7200
    for n in range(30):
        role, length = (("user", 25), ("tool", 2000), ("assistant", 250))[n % 3]
        content = {"content_type": "text", "parts": [" ".join(chance.choices(words, k=length))]}
        message = {"author": {"role": role}, "create_time": at + n, "content": content, "recipient": "all"}
        message_id = f"{number}-{n}"
        mapping[message_id] = {"message": message, "parent": parent}
        parent = message_id
    return {"create_time": at, "mapping": mapping, "current_node": parent}


def write(path: Path, size: int) -> None:
    """Write an export of at least `size` bytes before compression, whose words follow Zipf's law."""
    chance = random.Random(1)
    vocabulary = ["".join(chance.choices("aeiounrstlmdk", k=chance.randint(2, 9))) for _ in range(20_000)]
    words: list[str] = []
    for rank, word in enumerate(vocabulary, 1):
        times = 1 + 10_000 // rank
        words += repeat(word, times)
    with (
        zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        archive.open("conversations.json", "w", force_zip64=True) as file,
    ):
        written = 0
        number = 0
        while written < size:
            separator = b"," if number else b"["
            written += file.write(separator + json.dumps(conversation(number, chance, words)).encode())
            number += 1
        file.write(b"]")


def main(megabytes: int = 1000) -> None:
    """Import an export into a new home, sampling the memory of the command and of the resident."""
    with tempfile.TemporaryDirectory() as folder:
        export = Path(folder, "export.zip")
        write(export, megabytes * 10**6)
        env = os.environ | {"SAMESTREAM_HOME": f"{folder}/home"}
        subprocess.run([PROGRAM, "start"], env=env, check=True)
        try:
            status = json.loads(subprocess.check_output([PROGRAM, "status", "--json"], env=env))
            began = time.monotonic()
            command = psutil.Popen([PROGRAM, "import", str(export), "--yes"], env=env)
            peaks = {command: 0, psutil.Process(status["pid"]): 0}
            while command.poll() is None:
                # The command may end between two samples.
                with suppress(psutil.Error):
                    peaks = {process: max(peak, process.memory_info().rss) for process, peak in peaks.items()}
                time.sleep(0.05)
            assert command.returncode == 0
            seconds = time.monotonic() - began
            command_mb, resident_mb = (peak / 1e6 for peak in peaks.values())
            print(f"{megabytes} MB in {seconds:.0f} s. Command: {command_mb:.0f} MB. Resident: {resident_mb:.0f} MB.")
        finally:
            subprocess.run([PROGRAM, "stop"], env=env)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
