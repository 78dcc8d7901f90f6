"""This module runs a shell command in the sandbox, and says whether this machine can make one."""

import getpass
import os
import shutil
import socket
import subprocess
import sys
import tempfile
from collections.abc import Collection, Mapping
from contextlib import ExitStack, suppress
from functools import cache
from pathlib import Path

from samestream.home.work_config import WorkConfig
from samestream.i18n import tell
from samestream.work import process
from samestream.work.process import ProcessResult
from samestream.work.sandbox import attachment_files, bubblewrap, python_environment, seatbelt
from samestream.work.sandbox.limits import CommandLimits
from samestream.work.sandbox.network_filter import NetworkFilter
from samestream.work.sandbox.programs import find_programs, own_python
from samestream.work.sandbox.spec import SandboxSpec, bare_spec

PROBE_TIMEOUT_SECONDS = 20
FALLBACK_USER_NAME = "owner"
MATPLOTLIB_FOLDER = ".matplotlib" if sys.platform == "darwin" else ".config/matplotlib"
# Ubuntu sets this to 1 from 24.04 on. Only a program with an AppArmor profile may then make a user namespace.
APPARMOR_RESTRICTION = Path("/proc/sys/kernel/apparmor_restrict_unprivileged_userns")
IS_MAC = sys.platform == "darwin"


@cache
def is_available() -> bool:
    """Say whether a sandbox can be made on this machine, by trying it once. In most containers it cannot."""
    with tempfile.TemporaryDirectory() as scratch:
        spec = bare_spec(Path(scratch).resolve(), find_programs(changeable=[]))
        _furnish_home(spec)
        command = [*_command_prefix(spec, filter_port=1), str(own_python()), "-I", "-S", "-c", ""]
        try:
            return subprocess.run(command, capture_output=True, timeout=PROBE_TIMEOUT_SECONDS).returncode == 0
        except (OSError, subprocess.TimeoutExpired):
            # A sandbox that cannot be started, or that hangs, is not available.
            return False


def describe_state() -> str:
    """Tell the owner that the sandbox works, or how to get one."""
    if is_available():
        return tell("doctor.sandbox")
    if APPARMOR_RESTRICTION.exists() and APPARMOR_RESTRICTION.read_text().strip() == "1":
        return tell("doctor.apparmor", bwrap=os.path.realpath(shutil.which("bwrap") or "/usr/bin/bwrap"))
    return tell("doctor.no_sandbox")


async def run(
    command: str, spec: SandboxSpec, hosts: Collection[str], variables: Mapping[str, str], config: WorkConfig
) -> ProcessResult:
    """Run a command within its limits, and add to its output which hosts it could not reach.

    Where no sandbox works, the owner has approved that it runs without one.
    """
    _furnish_home(spec)
    environment = _environment_of(spec) | dict(variables)
    limits = CommandLimits(config, [spec.scratch, *spec.writable])
    shell = ["/bin/sh", "-c", command]
    as_links = IS_MAC or not is_available()
    with ExitStack() as stack:
        placed = stack.enter_context(attachment_files.places_in(spec.workspace, spec.attachments, as_links=as_links))
        if not is_available():
            return await process.run(shell, spec.start, environment, config.timeout, limits.wait_for_excess)

        if IS_MAC:
            source = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
            port = source.getsockname()[1]
            stdin = subprocess.DEVNULL
        else:
            source, launchers_end = map(stack.enter_context, socket.socketpair())
            port = 0
            stdin = launchers_end.fileno()
        launcher = [str(own_python()), "-I", "-S", "-c", Path(__file__).with_name("launcher.py").read_text()]
        launcher += map(str, (limits.max_disk_bytes, limits.max_threads, port))
        words = [*_command_prefix(spec._replace(attachments=placed), port), *launcher, *shell]
        network_filter = NetworkFilter(hosts)
        async with network_filter.serving(source, is_listener=IS_MAC):
            result = await process.run(words, spec.start, environment, config.timeout, limits.wait_for_excess, stdin)

    refusals = [tell(f"sandbox.{why}", host=host) for host, why in network_filter.refused.items()]
    return result._replace(text="\n".join([result.text, *refusals]).strip())


def _command_prefix(spec: SandboxSpec, filter_port: int) -> list[str]:
    if IS_MAC:
        return seatbelt.command_prefix(spec, filter_port)
    return bubblewrap.command_prefix(spec, _user_name())


def _furnish_home(spec: SandboxSpec) -> None:
    """Make the command's home, with the owner's fonts and toolchains where programs look for them."""
    for name, path in spec.programs.users_places:
        (spec.temporary / name).parent.mkdir(parents=True, exist_ok=True)
        (spec.temporary / name).symlink_to(path)
    (spec.temporary / MATPLOTLIB_FOLDER).mkdir(parents=True)
    (spec.temporary / MATPLOTLIB_FOLDER / "matplotlibrc").write_text(python_environment.matplotlib_settings())


def _environment_of(spec: SandboxSpec) -> dict[str, str]:
    variables = dict(spec.programs.variables)
    return variables | {
        "PATH": f"{spec.python / 'bin'}{os.pathsep}{variables['PATH']}",
        "LANG": "C.UTF-8",
        "USER": _user_name(),
        "LOGNAME": _user_name(),
        "HOME": str(spec.temporary),
        "TMPDIR": str(spec.temporary),
        "SKILLS": str(spec.skills or spec.scratch / "skills"),
        # Compiled modules would be changes to undo, in every folder that a script is imported from.
        "PYTHONDONTWRITEBYTECODE": "1",
        # Node.js ignores the proxy without this.
        "NODE_USE_ENV_PROXY": "1",
    }


def _user_name() -> str:
    # In a container the user may have no name.
    with suppress(KeyError, OSError):
        return getpass.getuser()
    return FALLBACK_USER_NAME
