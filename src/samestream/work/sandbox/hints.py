"""This module tells a model what the sandbox lacks, when a command's output shows that it has run into that."""

import errno
import os
import shutil
import sys
from importlib import metadata
from pathlib import Path

from samestream.core.entries import Audience
from samestream.core.trust import audiences
from samestream.i18n import tell
from samestream.work.sandbox.spec import SandboxSpec

# These are named if they are there. Samestream's other libraries are of little use to a command.
USEFUL_PACKAGES = (
    "matplotlib", "numpy", "pandas", "pillow", "openpyxl", "python-calamine", "python-docx", "python-pptx", "pypdf",
    "lxml", "pyyaml", "python-dateutil", "pytest",
)  # fmt: skip
# Python and the system print these very words.
MISSING_MODULE = "No module named"
READ_ONLY = os.strerror(errno.EROFS)
# A read-only file that is deleted or moved gives the second of these, and macOS gives the third.
REFUSALS = (READ_ONLY, os.strerror(errno.EBUSY), os.strerror(errno.EPERM))


def hints_for(output: str, spec: SandboxSpec, audience: Audience, *, lacks_copies: bool = False) -> list[str]:
    """Return a sentence for each thing that the model can do about the output."""
    hints = []
    if MISSING_MODULE in output:
        hints.append(tell("sandbox.python", names=", ".join(filter(_is_installed, USEFUL_PACKAGES))))
        owners_python = shutil.which("python3", path=dict(spec.programs.variables)["PATH"])
        if owners_python and Path(owners_python).parent != Path(sys.executable).parent:
            hints.append(tell("sandbox.owners_python", path=owners_python))
    if READ_ONLY in output:
        if str(spec.python) in output:
            hints.append(tell("sandbox.install"))
        elif audience in audiences.NARROW_AUDIENCES and spec.workspace not in spec.writable:
            hints.append(tell("sandbox.private" if audiences.is_private(audience) else "sandbox.local_only"))
        else:
            hints.append(tell("sandbox.read_only"))
    if lacks_copies and any(refusal in output for refusal in REFUSALS):
        hints.append(tell("sandbox.no_copy"))
    return hints


def _is_installed(package: str) -> bool:
    return any(metadata.distributions(name=package))
