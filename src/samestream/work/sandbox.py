"""The sandbox, in which a command sees only what the visit may."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path
from typing import NamedTuple

from samestream.core.trust import audiences, contracts
from samestream.work.action import ActionContext

SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64")
SETTINGS = (
    "alternatives", "ld.so.cache", "localtime", "resolv.conf", "hosts", "nsswitch.conf", "ssl/certs", "ssl/openssl.cnf",
    "ca-certificates", "pki/tls/certs", "pki/ca-trust", "fonts",
)  # fmt: skip
MAC_SYSTEM = (
    "/usr", "/bin", "/sbin", "/System", "/Library/Developer", "/opt/homebrew", "/private/etc", "/private/var/select",
    "/dev",
)  # fmt: skip
PATH = "/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin:/opt/homebrew/bin"


class SandboxSpec(NamedTuple):
    """What a command sees."""

    workspace: Path | None = None
    skills: Path | None = None
    folders: tuple[Path, ...] = ()
    hidden: tuple[Path, ...] = ()
    writable: bool = False
    network: bool = False


@cache
def works() -> bool:
    with tempfile.TemporaryDirectory() as scratch:
        walls = command_prefix(SandboxSpec(), Path(scratch).resolve())
        try:
            return subprocess.run([*walls, "/bin/sh", "-c", ":"], capture_output=True, timeout=20).returncode == 0
        except (OSError, subprocess.TimeoutExpired):
            return False


def spec_for(action_context: ActionContext, network: bool) -> SandboxSpec:
    contract, home = action_context.origin.contract, action_context.home
    if not contracts.sees_past(contract):
        return SandboxSpec(network=network)
    workspace, skills = home.workspace.resolve(), home.skills.resolve()
    added = [(home.path / os.path.expanduser(each)).resolve() for each in action_context.config.work.folders]
    folders = tuple(each for each in added if each.is_dir() and not each.is_relative_to(home.path))
    own = [
        each
        for each in (home.path, home.silt.resolve())
        if any(map(each.is_relative_to, (*folders, *map(Path, SYSTEM), workspace)))
    ]
    local = [
        Path(place, name)
        for place, *names in (() if audiences.is_local(action_context.audience) else os.walk(workspace))
        for name in (*names[0], *names[1])
        if name.lower() == audiences.LOCAL_FOLDER and not Path(place, name).is_symlink()
    ]
    return SandboxSpec(workspace, skills, folders, (*own, *local), contract.permissions.emit_snapshots, network)


def command_prefix(cell: SandboxSpec, scratch: Path) -> list[str]:
    if sys.platform == "darwin":
        return ["/usr/bin/sandbox-exec", "-p", _profile(cell, scratch)]
    walls = [
        shutil.which("bwrap") or "bwrap",
        "--unshare-all",
        "--die-with-parent",
        "--new-session",
        "--cap-drop",
        "ALL",
    ]
    walls += ["--share-net"] * cell.network + [
        "--proc",
        "/proc",
        "--remount-ro",
        "/proc",
        "--dev",
        "/dev",
        "--tmpfs",
        "/tmp",
    ]
    for path in (*SYSTEM, *(f"/etc/{name}" for name in SETTINGS)):
        walls += ["--ro-bind-try", path, path]
    bind = "--bind" if cell.writable else "--ro-bind"
    for folder in cell.folders:
        walls += [bind, str(folder), str(folder)]
    walls += [bind, str(cell.workspace), "/workspace"] if cell.workspace else ["--tmpfs", "/workspace"]
    for each in cell.hidden:
        inside = cell.workspace and each.is_relative_to(cell.workspace)
        place = str("/workspace" / each.relative_to(cell.workspace or "") if inside else each)
        walls += ["--tmpfs", place] if each.is_dir() else ["--ro-bind", os.devnull, place]
    walls += ["--ro-bind-try", str(cell.skills), "/skills"] if cell.skills else []
    names = {"HOME": "/tmp", "TMPDIR": "/tmp", "SKILLS": "/skills"}
    return [*walls, *(word for pair in names.items() for word in ("--setenv", *pair)), "--chdir", "/workspace", "--"]


def _profile(cell: SandboxSpec, scratch: Path) -> str:
    """In a Seatbelt profile the last rule that matches wins."""

    def rule(verdict: str, *paths: str | Path | None) -> str:
        places = " ".join(f"(subpath {json.dumps(str(path), ensure_ascii=False)})" for path in paths if path)
        return f"({verdict} {places})" if places else ""

    use, within = "allow file-read* file-write*" if cell.writable else "allow file-read*", cell.workspace or scratch
    rules = [
        "(version 1)(deny default)(allow process-exec process-fork sysctl-read file-read-metadata)",
        '(allow signal (target same-sandbox))(allow file-read* (literal "/"))(allow file-write* (literal "/dev/null"))',
        rule("allow file-read*", *MAC_SYSTEM),
        rule(use, *cell.folders),
        rule("deny file-read* file-write*", *cell.hidden),
        rule("allow file-read* file-write*", scratch),
        rule(use, cell.workspace),
        rule("allow file-read*", cell.skills),
        rule("deny file-read* file-write*", *(each for each in cell.hidden if each.is_relative_to(within))),
        '(allow network-outbound (remote ip) (literal "/private/var/run/mDNSResponder"))(allow system-socket)'
        * cell.network,
    ]
    return "".join(rules)
