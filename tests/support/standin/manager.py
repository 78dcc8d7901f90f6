"""`systemctl`, `loginctl` and `launchctl`, as a program that goes by its own name. It really runs the service.

Its folder holds its state: `calls`, `pid`, `status` once the service has ended, and `fail`, a verb to refuse.
"""

import os
import plistlib
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

STATE = Path(sys.argv[0]).parent


def words(unit, key):
    """Return the words of a unit's setting as systemd reads them, given that each is quoted."""
    line = re.search(rf"(?m)^{key}=(.*)$", unit)[1]
    assert re.fullmatch(r'("[^"]*" ?)+', line)
    assert "%" not in line.replace("%%", "")
    found = [re.sub(r"\\x(..)", lambda code: chr(int(code[1], 16)), each) for each in re.findall(r'"([^"]*)"', line)]
    return [each.replace("%%", "%") for each in found]


def start(command, variables, folder="/"):
    """Run the service under a process of our own, which records its id and how it ended."""
    (STATE / "status").unlink(missing_ok=True)
    (STATE / "pid").write_text("0")
    if os.fork() == 0:
        for descriptor in (1, 2):
            os.dup2(os.open(STATE / "journal", os.O_WRONLY | os.O_CREAT | os.O_APPEND), descriptor)
        child = subprocess.Popen(command, env=variables | {"HOME": os.environ["HOME"]}, cwd=folder)
        (STATE / "pid").write_text(str(child.pid))
        (STATE / "status").write_text(str(child.wait()))
        os._exit(0)


def pid():
    """Return the id of the running service, or 0."""
    if not (STATE / "pid").exists() or (STATE / "status").exists():
        return 0
    return int((STATE / "pid").read_text() or 0)


def stop():
    """Ask the service to end, and wait until it has."""
    running = pid()
    if running:
        os.kill(running, signal.SIGTERM)
    while pid():
        time.sleep(0.02)


def main(program, arguments):
    """Record the call, and do what the real program would."""
    with (STATE / "calls").open("a") as calls:
        print(program, *arguments, file=calls)
    if (STATE / "fail").exists() and (STATE / "fail").read_text() in arguments:
        sys.exit("Failed to connect to bus: No medium found")
    units = Path(os.environ["XDG_CONFIG_HOME"], "systemd/user")
    loaded = STATE / "loaded"
    draining = STATE / "draining"
    match program, *arguments:
        case "loginctl", "show-user", _, "--property=Linger":
            print("Linger=yes" if (STATE / "linger").exists() else "Linger=no")
        case "systemctl", "--user", "daemon-reload" if loaded.exists() and any(units.glob("*.service")):
            loaded.write_text(next(units.glob("*.service")).read_text())
        case "systemctl", "--user", "show-environment" | "daemon-reload" | "reset-failed", *_:
            pass
        case "systemctl", "--user", "enable", name:
            loaded.write_text((units / name).read_text())
        case "systemctl", "--user", "restart", _:
            command, variables = (words(loaded.read_text(), key) for key in ("ExecStart", "Environment"))
            assert not any("$" in word.replace("$$", "") for word in command)
            stop()
            start([word.replace("$$", "$") for word in command], dict(v.split("=", 1) for v in variables))
        case "systemctl", "--user", "show", "--property=MainPID", _:
            print(f"MainPID={pid()}")
        case "systemctl", "--user", "disable", "--now", name if (units / name).exists():
            stop()
            loaded.unlink(missing_ok=True)
        case "launchctl", "print", target if target.count("/") == 1 or loaded.exists():
            print(f"{target} = {{\n\tpid = {pid()}\n}}")
        case "launchctl", "bootout", _ if loaded.exists():
            stop()
            loaded.rename(draining)
        case "launchctl", "bootstrap", _, _ if loaded.exists() or draining.exists():
            draining.unlink(missing_ok=True)
            sys.exit("Bootstrap failed: 5: Input/output error")
        case "launchctl", "bootstrap", _, path:
            job = plistlib.loads(Path(path).read_bytes())
            loaded.touch()
            start(job["ProgramArguments"], job["EnvironmentVariables"], job["WorkingDirectory"])
        case _:
            sys.exit(f"No such unit or verb: {arguments}")


if __name__ == "__main__":
    main(Path(sys.argv[0]).name, sys.argv[1:])
