"""This module reads the variables in another program's .env file."""

import io
from pathlib import Path

from dotenv import dotenv_values

from samestream.importers import source_files
from samestream.importers.findings import Findings


def read_env_file(findings: Findings, path: Path) -> None:
    """Add the variables of a .env file to the findings, and remember the secrets among them."""
    variables = source_files.read_settings(path, _parse_env)
    findings.env |= {name: value for name, value in variables.items() if value}
    findings.note_secrets_in(findings.env)


def _parse_env(text: str) -> dict[str, str | None]:
    """Parse a .env file without expanding references, which would let it read this process's environment."""
    return dotenv_values(stream=io.StringIO(text), interpolate=False)
