"""The results, as Markdown."""

import platform
import re
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

import psutil

UNITS = {"ms": (1e3, 1), "KB": (1e-3, 2), "MB": (1e-6, 0)}  # factor from seconds or bytes, decimals


@dataclass(frozen=True)
class Row:
    name: str
    unit: str
    ours: float
    theirs: float | None = None
    share: Fraction | None = None  # the target, as a share of nanobot's figure
    limit: float | None = None  # or as a figure of its own

    @property
    def met(self) -> bool | None:
        most = self.share * self.theirs if self.share and self.theirs is not None else self.limit
        return None if most is None else self.ours <= most

    def cells(self) -> list[str]:
        factor, decimals = UNITS[self.unit]

        def figure(value: float | None) -> str:
            return "" if value is None else f"{value * factor:,.{decimals}f} {self.unit}"

        ratio = f"{self.ours / self.theirs:.3f}" if self.theirs else ""
        target = "none" if self.met is None else f"at most {self.share or figure(self.limit)}"
        result = {None: "", True: "met", False: "**missed**"}[self.met]
        return [self.name, figure(self.ours), figure(self.theirs), ratio, target, result]


def table(rows: list[Row]) -> str:
    head = [["", "Samestream", "nanobot", "ratio", "target", "result"], ["---", "--:", "--:", "--:", "---", "---"]]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in [*head, *(row.cells() for row in rows)])


def hardware() -> str:
    info = Path("/proc/cpuinfo")
    named = re.search(r"model name\s*: (.+)", info.read_text()) if info.exists() else None
    return (
        f"{named[1] if named else platform.processor() or 'Unknown processor'}, {psutil.cpu_count()} logical cores, "
        f"{psutil.virtual_memory().total / 2**30:.0f} GiB; {platform.system()} {platform.machine()}, "
        f"Python {platform.python_version()}; load average {psutil.getloadavg()[1]:.1f} over five minutes."
    )
