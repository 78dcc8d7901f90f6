"""This program stands between the resident and each command, so that no process outlives the work that started it.

It runs the command. Once that ends, or the resident dies or sends SIGTERM, it kills all that the command has started.
It is run as `python -I supervisor.py RESIDENT_PID COMMAND...`, and must import nothing of Samestream's.
"""

import ctypes
import os
import signal
import subprocess
import sys
from contextlib import suppress

# After this call of `prctl`, Linux makes orphans the children of this process, so that none can slip away.
PR_SET_CHILD_SUBREAPER = 36

POLL_SECONDS = 0.1
MAX_KILL_ROUNDS = 100
KILL_WAIT_SECONDS = 0.05

# The exit statuses follow a shell's.
COMMAND_NOT_FOUND_STATUS = 127
SIGNAL_STATUS_BASE = 128


def with_supervisor(command: list[str]) -> list[str]:
    """Return the command line that runs this command under a supervisor, which watches the calling process."""
    return [sys.executable, "-I", __file__, str(os.getpid()), *command]


def _main(resident_pid: int, command: list[str]) -> int:
    """Run the command, clear up after it, and return its exit status."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    is_told_to_stop = False

    def on_sigterm(*_: object) -> None:
        nonlocal is_told_to_stop
        is_told_to_stop = True

    signal.signal(signal.SIGTERM, on_sigterm)
    try:
        child = subprocess.Popen(command)
    except OSError as error:
        print(f"{command[0]}: {error.strerror}", file=sys.stderr)
        return COMMAND_NOT_FOUND_STATUS
    # Only the command may hold its input open, so that whoever writes to it notices when it closes.
    os.close(0)
    # If the resident dies, this process gets another parent.
    while child.poll() is None and os.getppid() == resident_pid and not is_told_to_stop:
        # The timeout only makes the loop look again.
        with suppress(subprocess.TimeoutExpired):
            child.wait(POLL_SECONDS)
    # A negative status names the signal that ended the command. One that is still running is about to be killed.
    status = -signal.SIGKILL if child.returncode is None else child.returncode
    _kill_descendants()
    return status if status >= 0 else SIGNAL_STATUS_BASE - status


def _kill_descendants() -> None:
    """Kill all that the command has started. That can take several rounds, because those processes may be forking."""
    import psutil  # The resident also imports this module, and has no need of psutil for that.

    own_pid = os.getpid()
    for _ in range(MAX_KILL_ROUNDS):
        processes = set(psutil.Process().children(recursive=True))
        if sys.platform != "linux":
            # On other systems an orphan is no longer a descendant, but it is still in this process's group.
            processes.update(
                process
                for process in psutil.process_iter()
                if process.pid != own_pid and _is_in_group(process.pid, own_pid)
            )
        if not processes:
            return
        for process in processes:
            # It has already ended, or it belongs to another user and nothing more can be done.
            with suppress(psutil.Error):
                process.kill()
        psutil.wait_procs(processes, timeout=KILL_WAIT_SECONDS)


def _is_in_group(pid: int, group: int) -> bool:
    try:
        return os.getpgid(pid) == group
    except OSError:
        # The process has ended since it was listed.
        return False


if __name__ == "__main__":
    sys.exit(_main(int(sys.argv[1]), sys.argv[2:]))
