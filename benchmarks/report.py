"""This module writes the results as Markdown."""

import platform
import re
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

import psutil

AGENTS = ("Samestream", "nanobot", "Hermes")
# Each unit has its factor from seconds or bytes, and the number of decimals to show.
UNITS = {"ms": (1e3, 1), "KB": (1e-3, 2), "MB": (1e-6, 0)}


@dataclass(frozen=True)
class Row:
    """A row holds one measurement of the three agents, in seconds or bytes, and its target if it has one."""

    name: str
    unit: str
    ours: float
    nanobot: float | None = None
    hermes: float | None = None
    share: Fraction | None = None  # The target may be a share of nanobot's figure.
    limit: float | None = None  # Or it may be a figure of its own.

    @property
    def met(self) -> bool | None:
        """Return whether Samestream met the target, or None if there is none."""
        target = self.share * self.nanobot if self.share and self.nanobot is not None else self.limit
        return None if target is None else self.ours <= target

    @property
    def values(self) -> list[float | None]:
        return [self.ours, self.nanobot, self.hermes]

    def figure(self, value: float | None) -> str:
        factor, decimals = UNITS[self.unit]
        return "" if value is None else f"{value * factor:,.{decimals}f} {self.unit}"

    def cells(self) -> list[str]:
        """Return the row's cells in the order of the table's columns."""
        ratio = f"{self.ours / self.nanobot:.3f}" if self.nanobot else ""
        target = "none" if self.met is None else f"at most {self.share or self.figure(self.limit)}"
        result = {None: "", True: "met", False: "**missed**"}[self.met]
        return [self.name, *map(self.figure, self.values), ratio, target, result]


def table(rows: list[Row]) -> str:
    head = [["", *AGENTS, "ratio to nanobot", "target", "result"], ["---", *["--:"] * 4, "---", "---"]]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in [*head, *(row.cells() for row in rows)])


def distance(turn: Row, floor: Row) -> str:
    """Say how far a turn is from its floor."""
    over = turn.figure(turn.ours - floor.ours)
    return f"Samestream's turn takes {turn.ours / floor.ours:.1f} times its floor, or {over} more."


def hardware() -> str:
    """Describe the machine and its load, without which the figures mean little."""
    info = Path("/proc/cpuinfo")
    model_name = re.search(r"model name\s*: (.+)", info.read_text()) if info.exists() else None
    processor = model_name[1] if model_name else platform.processor()
    return (
        f"{processor or 'Unknown processor'}, {psutil.cpu_count()} logical cores, "
        f"{psutil.virtual_memory().total / 2**30:.0f} GiB; {platform.system()} {platform.machine()}, "
        f"Python {platform.python_version()}; load average {psutil.getloadavg()[1]:.1f} over five minutes."
    )
