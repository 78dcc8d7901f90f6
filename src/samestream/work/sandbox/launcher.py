"""This program is the first to run inside the sandbox. It sets the command's limits and its proxy, and becomes it.

The sandbox has no network but a loopback of its own. So this opens a port there, and hands the listening socket out
to the resident through its standard input. The resident's filter then answers whoever connects to that port.

Its source is run as `python -I -S -c SOURCE MAX_FILE_BYTES MAX_THREADS PORT COMMAND...`, and must import nothing of
Samestream's. A PORT other than 0 is one on which the resident listens already, as on macOS.
"""

import os
import resource
import signal
import socket
import sys

OWN_LOOPBACK = "localhost,127.0.0.1,::1"


def _hand_out_listener() -> int:
    """Listen on a free port, give the socket to the resident, and return the port."""
    with socket.create_server(("127.0.0.1", 0)) as listener, socket.socket(fileno=os.dup(0)) as resident:
        socket.send_fds(resident, [b"."], [listener.fileno()])
        return int(listener.getsockname()[1])


def _lower_limit(kind: int, value: int) -> None:
    _, ceiling = resource.getrlimit(kind)
    if ceiling != resource.RLIM_INFINITY:
        value = min(value, ceiling)
    resource.setrlimit(kind, (value, value))


def _main(max_file_bytes: int, max_threads: int, port: int, command: list[str]) -> None:
    proxy = f"http://127.0.0.1:{port or _hand_out_listener()}"
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    for name, value in {"http_proxy": proxy, "https_proxy": proxy, "no_proxy": OWN_LOOPBACK}.items():
        os.environ[name] = value
        os.environ[name.upper()] = value

    _lower_limit(resource.RLIMIT_CORE, 0)
    _lower_limit(resource.RLIMIT_FSIZE, max_file_bytes)
    if sys.platform == "linux":
        # Elsewhere this limit would count all the owner's processes.
        _lower_limit(resource.RLIMIT_NPROC, max_threads)
    # Python ignores these two signals, and the command would inherit that.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
    os.execv(command[0], command)


if __name__ == "__main__":
    _main(int(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3]), sys.argv[4:])
