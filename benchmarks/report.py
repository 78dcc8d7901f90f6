"""The results, as Markdown."""

import platform
import re
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

import psutil

AGENTS = ("Samestream", "nanobot", "Hermes")
UNITS = {"ms": (1e3, 1), "KB": (1e-3, 2), "MB": (1e-6, 0)}  # factor from seconds or bytes, decimals


@dataclass(frozen=True)
class Row:
    name: str
    unit: str
    ours: float
    nanobot: float | None = None
    hermes: float | None = None
    share: Fraction | None = None  # the target, as a share of nanobot's figure
    limit: float | None = None  # or as a figure of its own

    @property
    def met(self) -> bool | None:
        most = self.share * self.nanobot if self.share and self.nanobot is not None else self.limit
        return None if most is None else self.ours <= most

    @property
    def values(self) -> list[float | None]:
        return [self.ours, self.nanobot, self.hermes]

    def figure(self, value: float | None) -> str:
        factor, decimals = UNITS[self.unit]
        return "" if value is None else f"{value * factor:,.{decimals}f} {self.unit}"

    def cells(self) -> list[str]:
        ratio = f"{self.ours / self.nanobot:.3f}" if self.nanobot else ""
        target = "none" if self.met is None else f"at most {self.share or self.figure(self.limit)}"
        result = {None: "", True: "met", False: "**missed**"}[self.met]
        return [self.name, *map(self.figure, self.values), ratio, target, result]


def table(rows: list[Row]) -> str:
    head = [["", *AGENTS, "ratio to nanobot", "target", "result"], ["---", *["--:"] * 4, "---", "---"]]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in [*head, *(row.cells() for row in rows)])


def distance(turn: Row, floor: Row) -> str:
    over = turn.figure(turn.ours - floor.ours)
    return f"Samestream's turn takes {turn.ours / floor.ours:.1f} times its floor, or {over} more."


def hardware() -> str:
    info = Path("/proc/cpuinfo")
    named = re.search(r"model name\s*: (.+)", info.read_text()) if info.exists() else None
    return (
        f"{named[1] if named else platform.processor() or 'Unknown processor'}, {psutil.cpu_count()} logical cores, "
        f"{psutil.virtual_memory().total / 2**30:.0f} GiB; {platform.system()} {platform.machine()}, "
        f"Python {platform.python_version()}; load average {psutil.getloadavg()[1]:.1f} over five minutes."
    )
