"""As a program, it runs a command, and ends all that that started once it or the resident is gone."""

import ctypes
import os
import signal
import subprocess
import sys
from contextlib import suppress

SUBREAPER = 36  # Linux then hands orphans to this process, so none can slip away


def leashed(command: list[str]) -> list[str]:
    return [sys.executable, "-I", __file__, str(os.getpid()), *command]


def _end_all() -> None:
    import psutil

    for _ in range(100):  # they may be forking
        found = set(psutil.Process().children(recursive=True))
        for each in psutil.process_iter() if sys.platform != "linux" else ():
            with suppress(OSError):
                found |= {each} if each.pid != os.getpid() == os.getpgid(each.pid) else set()
        if not found:
            return
        for each in found:
            with suppress(psutil.Error):
                each.kill()
        psutil.wait_procs(found, 0.05)


def _main(resident: int, command: list[str]) -> int:
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(SUBREAPER, 1, 0, 0, 0)
    stopped: list[int] = []
    signal.signal(signal.SIGTERM, lambda *_: stopped.append(1))
    try:
        child = subprocess.Popen(command)
    except OSError as error:
        print(f"{command[0]}: {error.strerror}", file=sys.stderr)
        return 127
    os.close(0)
    while child.poll() is None and os.getppid() == resident and not stopped:
        with suppress(subprocess.TimeoutExpired):
            child.wait(0.1)
    status = -signal.SIGKILL if child.returncode is None else child.returncode
    _end_all()
    return status if status >= 0 else 128 - status


if __name__ == "__main__":
    sys.exit(_main(int(sys.argv[1]), sys.argv[2:]))
