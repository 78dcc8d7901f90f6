"""This module builds the sandbox on macOS, as a Seatbelt profile for `sandbox-exec`."""

import json
from collections.abc import Iterable
from pathlib import Path

from samestream.work.real_paths import is_within_any
from samestream.work.sandbox.programs import MAC_SYSTEM_FOLDERS
from samestream.work.sandbox.spec import SandboxSpec

ALLOW_READ = "allow file-read*"
ALLOW_ALL = "allow file-read* file-write*"
DENY_WRITE = "deny file-write*"
DENY_ALL = "deny file-read* file-write*"


def command_prefix(spec: SandboxSpec, filter_port: int) -> list[str]:
    """Return the call of `sandbox-exec`. In its profile the last rule that matches wins.

    macOS gives a command no network of its own. So it may connect to the filter's port alone, and look up no name.
    """
    in_the_home = [spec.workspace, spec.python, spec.temporary]
    rules = [
        "(version 1)(deny default)(allow process-exec process-fork sysctl-read file-read-metadata)",
        '(allow signal (target same-sandbox))(allow file-read* (literal "/"))(allow file-write* (literal "/dev/null"))',
        f'(allow network-outbound (remote tcp "localhost:{filter_port}"))',
        _rule(ALLOW_READ, [*MAC_SYSTEM_FOLDERS, *spec.programs.readable, *spec.folders]),
        _rule(ALLOW_ALL, [path for path in spec.writable if not is_within_any(path, in_the_home)]),
        # A workspace that lies in a named folder keeps its own rules, which come below.
        _rule(DENY_WRITE, [*spec.programs.readable, spec.workspace]),
        _rule(DENY_ALL, spec.hidden),
        # These lie in the home, which the rule above may have denied.
        _rule(ALLOW_READ, [*in_the_home, *spec.attachments, spec.skills]),
        _rule(ALLOW_ALL, [spec.temporary, *(path for path in spec.writable if is_within_any(path, in_the_home))]),
        # That has uncovered what is hidden within the workspace, so it is denied again.
        _rule(DENY_ALL, [path for path in spec.hidden if path.is_relative_to(spec.workspace)]),
    ]
    return ["/usr/bin/sandbox-exec", "-p", "".join(rules)]


def _rule(verdict: str, paths: Iterable[str | Path | None]) -> str:
    """Return a rule for these paths and all below them. With no paths return "", as that rule would match all."""
    filters = " ".join(f"(subpath {json.dumps(str(path), ensure_ascii=False)})" for path in paths if path)
    return f"({verdict} {filters})" if filters else ""
