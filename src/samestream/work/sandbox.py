"""This module builds the sandbox in which a command sees only what its visit may.

It uses bubblewrap on Linux, and a Seatbelt profile for `sandbox-exec` on macOS.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

from samestream.core.entries import Audience, Contract
from samestream.core.trust import audiences, contracts
from samestream.home.folder import Home

# Every command may read these, so that the system's programs work.
LINUX_SYSTEM_FOLDERS = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64")
LINUX_ETC_ENTRIES = (
    "alternatives", "ld.so.cache", "localtime", "resolv.conf", "hosts", "nsswitch.conf", "ssl/certs", "ssl/openssl.cnf",
    "ca-certificates", "pki/tls/certs", "pki/ca-trust", "fonts",
)  # fmt: skip
MAC_SYSTEM_FOLDERS = (
    "/usr", "/bin", "/sbin", "/System", "/Library/Developer", "/opt/homebrew", "/private/etc", "/private/var/select",
    "/dev",
)  # fmt: skip

# This is a command's PATH. The owner's own may name folders that the sandbox cannot see.
SEARCH_PATH = "/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin:/opt/homebrew/bin"

PROBE_TIMEOUT_SECONDS = 20


class SandboxSpec(NamedTuple):
    """This says what a command can reach besides the system's programs. By default that is nothing."""

    # With None, the command gets an empty workspace that is thrown away.
    workspace: Path | None = None
    # The skills can only ever be read.
    skills: Path | None = None
    # The config adds these folders.
    folders: tuple[Path, ...] = ()
    # These paths lie within what the command can see, and are covered up.
    hidden: tuple[Path, ...] = ()
    # The command may change the workspace and the added folders.
    writable: bool = False
    network: bool = False


@cache
def is_available() -> bool:
    """Say whether a sandbox can be made on this machine, by trying it once. In most containers it cannot."""
    with tempfile.TemporaryDirectory() as scratch:
        command = [*command_prefix(SandboxSpec(), Path(scratch).resolve()), "/bin/sh", "-c", ":"]
        try:
            return subprocess.run(command, capture_output=True, timeout=PROBE_TIMEOUT_SECONDS).returncode == 0
        except (OSError, subprocess.TimeoutExpired):
            # A sandbox that cannot be started, or that hangs, is not available.
            return False


def spec_for(
    home: Home, configured_folders: list[str], contract: Contract, audience: Audience, *, network: bool
) -> SandboxSpec:
    """Return what a command may reach in a visit with this contract and audience."""
    if not contracts.sees_past(contract):
        return SandboxSpec(network=network)
    workspace = home.workspace.resolve()
    skills = home.skills.resolve()
    candidates = [(home.path / os.path.expanduser(folder)).resolve() for folder in configured_folders]
    folders = tuple(folder for folder in candidates if folder.is_dir() and not folder.is_relative_to(home.path))

    # The home has the keys and the ledger, so it is hidden if it lies in a visible folder. So are the notes, which may
    # be a link to somewhere else.
    visible_folders = [*folders, *map(Path, LINUX_SYSTEM_FOLDERS), workspace]
    hidden = [path for path in (home.path, home.silt.resolve()) if _is_within_any(path, visible_folders)]
    if not audiences.is_local(audience):
        # The command's output may go to a cloud model.
        hidden.extend(_find_local_only_paths(workspace))

    return SandboxSpec(
        workspace=workspace,
        skills=skills,
        folders=folders,
        hidden=tuple(hidden),
        writable=contract.permissions.emit_snapshots,
        network=network,
    )


def command_prefix(spec: SandboxSpec, scratch: Path) -> list[str]:
    """Return the words to put before a command, to run it in the sandbox. `scratch` is an empty folder for its use."""
    if sys.platform == "darwin":
        return ["/usr/bin/sandbox-exec", "-p", _seatbelt_profile(spec, scratch)]
    return _bubblewrap_prefix(spec)


def _is_within_any(path: Path, folders: list[Path]) -> bool:
    return any(path.is_relative_to(folder) for folder in folders)


def _find_local_only_paths(workspace: Path) -> Iterator[Path]:
    """Yield each file and folder in the workspace whose name marks it as being for local models only."""
    for parent, folder_names, file_names in os.walk(workspace):
        for name in folder_names + file_names:
            if name.lower() == audiences.LOCAL_FOLDER and not Path(parent, name).is_symlink():
                yield Path(parent, name)


def _bubblewrap_prefix(spec: SandboxSpec) -> list[str]:
    """Return the call of bubblewrap. The order of its mounts matters, since a later one covers an earlier one."""
    words = [shutil.which("bwrap") or "bwrap"]
    words += ["--unshare-all", "--die-with-parent", "--new-session", "--cap-drop", "ALL"]
    if spec.network:
        words += ["--share-net"]

    words += ["--proc", "/proc", "--remount-ro", "/proc", "--dev", "/dev", "--tmpfs", "/tmp"]
    for path in LINUX_SYSTEM_FOLDERS:
        words += ["--ro-bind-try", path, path]
    for name in LINUX_ETC_ENTRIES:
        words += ["--ro-bind-try", f"/etc/{name}", f"/etc/{name}"]

    bind = "--bind" if spec.writable else "--ro-bind"
    for folder in spec.folders:
        words += [bind, str(folder), str(folder)]
    if spec.workspace:
        words += [bind, str(spec.workspace), "/workspace"]
    else:
        words += ["--tmpfs", "/workspace"]
    for hidden_path in spec.hidden:
        words += _bubblewrap_cover(hidden_path, spec.workspace)
    if spec.skills:
        words += ["--ro-bind-try", str(spec.skills), "/skills"]

    for name, value in {"HOME": "/tmp", "TMPDIR": "/tmp", "SKILLS": "/skills"}.items():
        words += ["--setenv", name, value]
    return [*words, "--chdir", "/workspace", "--"]


def _bubblewrap_cover(path: Path, workspace: Path | None) -> list[str]:
    """Return the mount that covers a folder with an empty one, or a file with /dev/null."""
    path_inside = path
    if workspace and path.is_relative_to(workspace):
        path_inside = "/workspace" / path.relative_to(workspace)
    if path.is_dir():
        return ["--tmpfs", str(path_inside)]
    return ["--ro-bind", os.devnull, str(path_inside)]


def _seatbelt_profile(spec: SandboxSpec, scratch: Path) -> str:
    """Return the profile for `sandbox-exec`, in which the last rule that matches wins."""
    allow_read = "allow file-read*"
    allow_all = "allow file-read* file-write*"
    deny_all = "deny file-read* file-write*"
    allow_use = allow_all if spec.writable else allow_read
    working_folder = spec.workspace or scratch
    rules = [
        "(version 1)(deny default)(allow process-exec process-fork sysctl-read file-read-metadata)",
        '(allow signal (target same-sandbox))(allow file-read* (literal "/"))(allow file-write* (literal "/dev/null"))',
        _seatbelt_rule(allow_read, MAC_SYSTEM_FOLDERS),
        _seatbelt_rule(allow_use, spec.folders),
        _seatbelt_rule(deny_all, spec.hidden),
        # The workspace and the skills lie in the home, which the rule above may have denied.
        _seatbelt_rule(allow_all, [scratch]),
        _seatbelt_rule(allow_use, [spec.workspace]),
        _seatbelt_rule(allow_read, [spec.skills]),
        # That has uncovered what is hidden within the workspace, so it is denied again.
        _seatbelt_rule(deny_all, [path for path in spec.hidden if path.is_relative_to(working_folder)]),
    ]
    if spec.network:
        # Names are looked up through the socket of mDNSResponder.
        rules.append('(allow network-outbound (remote ip) (literal "/private/var/run/mDNSResponder"))')
        rules.append("(allow system-socket)")
    return "".join(rules)


def _seatbelt_rule(verdict: str, paths: Iterable[str | Path | None]) -> str:
    """Return a rule for these paths and all below them. With no paths return "", as that rule would match all."""
    filters = " ".join(f"(subpath {json.dumps(str(path), ensure_ascii=False)})" for path in paths if path)
    return f"({verdict} {filters})" if filters else ""
