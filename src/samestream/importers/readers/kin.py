"""This module reads a home of kin, which is a workspace with its notes in silt/."""

from pathlib import Path

from samestream.importers.findings import Findings
from samestream.importers.readers import workspace
from samestream.importers.source_files import has_any


def recognises(root: Path) -> bool:
    return has_any(root, "silt") and not workspace.is_samestream_home(root)


def read(findings: Findings, root: Path) -> None:
    workspace.read(findings, root)
    workspace.read_notes(findings, root / "silt", destination="silt")
