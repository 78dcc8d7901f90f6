"""The results, as a chart. `bars.py` draws it in an environment of its own."""

import json
import subprocess
from pathlib import Path

from report import AGENTS, Row


def draw(rows: list[Row], file: Path, environment: Path) -> None:
    panels = {
        row.name: [(agent, value, row.figure(value)) for agent, value in zip(AGENTS, row.values, strict=True)]
        for row in rows
    }
    command = [environment / "bin/python", "-I", Path(__file__).with_name("bars.py"), file]
    subprocess.run(command, input=json.dumps(panels), text=True, check=True)
