import os
import sys

from samestream.errors import SamestreamError
from samestream.home.folder import Home

SERVE = (sys.executable, "-P", "-m", "samestream", "serve")


def _name(home: Home) -> str:
    from hashlib import sha256

    is_default = home.path == Home("~/.samestream").path
    return "samestream" if is_default else f"samestream-{sha256(bytes(home.path)).hexdigest()[:8]}"


def _variables(home: Home) -> dict[str, str]:
    return {"SAMESTREAM_HOME": str(home.path), "PATH": os.environ.get("PATH") or os.defpath}


def _run(*command: str) -> str:
    import subprocess

    try:
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, errors="replace", timeout=120)
    except FileNotFoundError:
        raise SamestreamError("service.no_manager", program=command[0]) from None
    except subprocess.TimeoutExpired:
        raise SamestreamError("service.slow", command=" ".join(command)) from None
    if done.returncode:
        raise SamestreamError("service.failed", command=" ".join(command), why=done.stderr.strip() or done.returncode)
    return done.stdout
