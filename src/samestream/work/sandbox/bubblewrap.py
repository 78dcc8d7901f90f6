"""This module builds the sandbox on Linux, as a call of bubblewrap."""

import glob
import os
import shutil
from pathlib import Path

from samestream.core.media.attachments import ATTACHMENTS_FOLDER
from samestream.work.real_paths import is_within_any, real_path
from samestream.work.sandbox.programs import LINUX_SYSTEM_FOLDERS
from samestream.work.sandbox.spec import SandboxSpec

WORKSPACE = Path("/workspace")
HOST_NAME = "sandbox"
SOCKET_TABLE = Path("/proc/net/unix")
SOCKET_PATH_COLUMN = 7
# The rest of /etc stays out, since it can hold passwords, and says much about the owner's network.
ETC_PATTERNS = (
    "alternatives", "ld.so.cache", "localtime", "timezone", "os-release", "mime.types", "protocols", "services",
    "ssl/certs", "ssl/cert.pem", "ssl/openssl.cnf", "ca-certificates", "pki/tls/certs", "pki/tls/cert.pem",
    "pki/ca-trust", "crypto-policies", "fonts", "java*", "ImageMagick-*", "libreoffice", "texmf", "R", "papersize",
)  # fmt: skip


def command_prefix(spec: SandboxSpec, user_name: str) -> list[str]:
    """Return the call of bubblewrap. The order of its mounts matters, since a later one covers an earlier one."""
    words = [shutil.which("bwrap") or "bwrap"]
    words += ["--unshare-all", "--die-with-parent", "--new-session", "--cap-drop", "ALL", "--hostname", HOST_NAME]
    words += _system_mounts(spec, user_name)

    for link, target in spec.programs.links:
        if not is_within_any(link, [*spec.folders, Path("/etc")]):
            words += ["--symlink", target, str(link)]
    for folder in sorted(spec.folders):
        words += _mount(spec, folder)
    for folder in spec.writable:
        if is_within_any(folder, spec.folders) and not is_within_any(folder, [spec.workspace, spec.python]):
            words += _mount(spec, folder)
    # These come after the added folders, so that no command can change the Python that runs Samestream.
    for path in spec.programs.readable:
        words += ["--ro-bind-try", str(path), str(path)]

    words += _mount(spec, spec.workspace)
    for folder in spec.writable:
        if spec.workspace in folder.parents:
            words += _mount(spec, folder)
    words += _read_only_mounts(spec)
    covered_folders = [_inside(spec, path) for path in spec.hidden if path.is_dir()]
    for path in (*spec.hidden, *_sockets_in_view(spec)):
        place = _inside(spec, path)
        words += ["--tmpfs", place] if place in covered_folders else ["--ro-bind", os.devnull, place]
    if _shows_real_workspace(spec):
        covered_folders.append(str(spec.workspace))
        words += ["--tmpfs", str(spec.workspace)]
    words += _mount(spec, spec.python)
    for folder in spec.attachments:
        words += ["--ro-bind", str(folder), str(WORKSPACE / ATTACHMENTS_FOLDER / folder.name)]
    if spec.skills:
        words += ["--ro-bind-try", str(spec.skills), "/skills"]

    # These are held in memory, which no limit would count if a command could fill them.
    for place in (*covered_folders, "/dev", "/"):
        words += ["--remount-ro", place]
    for name, value in {"HOME": "/tmp", "TMPDIR": "/tmp", "SKILLS": "/skills"}.items():
        words += ["--setenv", name, value]
    return [*words, "--chdir", _inside(spec, spec.start), "--"]


def _system_mounts(spec: SandboxSpec, user_name: str) -> list[str]:
    shared_memory = spec.scratch / "shm"
    shared_memory.mkdir()
    words = ["--proc", "/proc", "--remount-ro", "/proc", "--dev", "/dev"]
    words += ["--bind", str(shared_memory), "/dev/shm", "--bind", str(spec.temporary), "/tmp"]
    etc_paths = [path for pattern in ETC_PATTERNS for path in glob.glob(f"/etc/{pattern}")]
    for path in (*LINUX_SYSTEM_FOLDERS, *etc_paths):
        words += ["--ro-bind-try", path, path]
    made_up_files = {
        "passwd": f"{user_name}:x:{os.getuid()}:{os.getgid()}:{user_name}:/tmp:/bin/sh\n",
        "group": f"{user_name}:x:{os.getgid()}:\n",
        "hosts": f"127.0.0.1 localhost {HOST_NAME}\n::1 localhost\n",
        "nsswitch.conf": "passwd: files\ngroup: files\nhosts: files\n",
    }
    for name, text in made_up_files.items():
        (spec.scratch / name).write_text(text)
        words += ["--ro-bind", str(spec.scratch / name), f"/etc/{name}"]
    return words


def _shows_real_workspace(spec: SandboxSpec) -> bool:
    """Say whether another mount would show the workspace at its real path, where none of its own rules hold."""
    in_view = [*map(Path, LINUX_SYSTEM_FOLDERS), *spec.folders, *spec.programs.readable]
    return is_within_any(spec.workspace, in_view) and not is_within_any(spec.workspace, spec.hidden)


def _read_only_mounts(spec: SandboxSpec) -> list[str]:
    """Mount each read-only path, and first the folders above it, since only a mount point cannot be renamed."""
    above = {folder for path in spec.read_only for folder in path.parents if folder not in spec.writable}
    words = []
    for folder in sorted(above):
        if is_within_any(folder, spec.writable):
            words += ["--bind-try", str(folder), _inside(spec, folder)]
    for path in spec.read_only:
        words += ["--ro-bind-try", str(path), _inside(spec, path)]
    return words


def _sockets_in_view(spec: SandboxSpec) -> set[Path]:
    """Return the sockets of programs outside that lie in a folder which the command sees, such as Docker's.

    A read-only mount does not keep a command from connecting to one, and its program would act outside the sandbox.
    """
    rows = [line.split(maxsplit=SOCKET_PATH_COLUMN) for line in SOCKET_TABLE.read_bytes().splitlines()]
    names = {os.fsdecode(row[-1]) for row in rows if len(row) > SOCKET_PATH_COLUMN and row[-1].startswith(b"/")}
    in_view = [spec.workspace, *spec.folders, *spec.programs.readable]
    covered = [path for path in spec.hidden if not spec.workspace.is_relative_to(path)]
    paths = [path for path in map(real_path, map(Path, names)) if is_within_any(path, in_view)]
    return {path for path in paths if os.path.exists(path) and path.is_socket() and not is_within_any(path, covered)}


def _mount(spec: SandboxSpec, folder: Path) -> list[str]:
    return ["--bind" if folder in spec.writable else "--ro-bind", str(folder), _inside(spec, folder)]


def _inside(spec: SandboxSpec, path: Path) -> str:
    """Return a path as the command sees it. Only the workspace is in another place."""
    if path.is_relative_to(spec.workspace):
        return str(WORKSPACE / path.relative_to(spec.workspace))
    return str(path)
