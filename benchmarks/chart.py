"""This module turns the results into a chart, which `bars.py` draws in an environment of its own."""

import json
import subprocess
from pathlib import Path

from report import AGENTS, Row


def draw(rows: list[Row], file: Path, environment: Path) -> None:
    """Write an SVG file with one panel for each row, using an environment that has matplotlib."""
    panels = {
        row.name: [(agent, value, row.figure(value)) for agent, value in zip(AGENTS, row.values, strict=True)]
        for row in rows
    }
    command = [environment / "bin/python", "-I", Path(__file__).with_name("bars.py"), file]
    subprocess.run(command, input=json.dumps(panels), text=True, check=True)
