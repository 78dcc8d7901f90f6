"""This module reads a home of kin, which is a workspace with its notes in silt/."""

from pathlib import Path

from samestream.importers.findings import Findings
from samestream.importers.readers import notes_and_skills
from samestream.importers.source_files import has_any


def recognises(root: Path) -> bool:
    return has_any(root, "silt") and not notes_and_skills.is_samestream_home(root)


def read(findings: Findings, root: Path) -> None:
    notes_and_skills.read(findings, root)
    notes_and_skills.read_notes(findings, root / "silt", destination="silt")
