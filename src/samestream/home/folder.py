"""Where things are in a home, and the lock that makes one process its resident."""

import fcntl
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from samestream.errors import AlreadyRunningError
from samestream.home.disk import explained


class Home:
    def __init__(self, path: str | os.PathLike[str] | None = None) -> None:
        self.path = Path(path or os.environ.get("SAMESTREAM_HOME") or "~/.samestream").expanduser().resolve()
        self.config = self.path / "config.toml"
        self.secrets = self.path / "secrets.toml"
        self.ledger = self.path / "ledger.db"
        self.persona_key = self.path / "keys" / "persona.key"
        self.next_key = self.path / "keys" / "persona.new"  # it gets its name once the ledger knows of it
        self.device_key = self.path / "device" / "device.key"
        self.tool_key = self.path / "device" / "mcp.key"
        self.pin = self.path / "device" / "pin.json"
        self.remote = self.path / "device" / "remote"  # the addresses of a persona that lives on other machines
        self.history = self.path / "device" / "history"
        self.written = self.path / "device" / "written"  # the last commit that the files were brought up to
        self.scrubbing = self.path / "device" / "scrubbing"  # there until an erase has reached the last byte
        self.revoking = self.path / "device" / "revoking"  # the resident must revoke before it does anything else
        self.place = self.path / "device" / "ledger"  # PostgreSQL's URL, if the ledger is there
        self.former = self.path / "device" / "ledger.former"  # the places that changes of engine have had a copy in
        self.arriving = self.path / "device" / "arriving"  # there until a restore or a move has put all in place
        self.fetched = self.path / "device" / "snapshot.age"  # of a move, until it is restored
        self.mirrored = self.path / "device" / "mirrored"  # see memory/mirror.py
        self.lease = self.path / "run" / "lease"  # the token with which this home last held one
        self.silt = self.path / "silt"
        self.snapshots = self.path / "snapshots"
        self.workspace = self.path / "workspace"
        self.skills = self.path / "skills"
        self.tasks = self.path / "tasks"  # the coding agents' worktrees
        self.address = self.path / "run" / "resident.json"
        self.port = self.path / "run" / "port"
        self.log = self.path / "run" / "resident.log"
        self.model_log = self.path / "run" / "model.log"
        self._lock = self.path / "run" / "lock"

    def prepare(self) -> None:
        with explained(self.path):
            self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
            self.path.chmod(0o700)
            for folder in ("keys", "device", "run", "silt", "silt/private", "snapshots", "workspace", "skills"):
                with suppress(FileExistsError, FileNotFoundError):  # such as a link to a disk that is not mounted
                    (self.path / folder).mkdir(mode=0o700)

    @contextmanager
    def locked(self) -> Iterator[None]:
        """The system frees the lock when its holder dies, so no file can go stale."""
        self.prepare()
        with self._lock.open("a") as file:
            for _ in range(25):  # `is_running` holds it for an instant
                if _take(file.fileno(), fcntl.LOCK_EX):
                    break
                time.sleep(0.02)
            else:
                raise AlreadyRunningError("resident.already_running", home=self.path)
            self.address.unlink(missing_ok=True)  # it names a process that is gone
            yield

    @property
    def has_life(self) -> bool:
        return self.persona_key.exists() or self.ledger.exists()

    def is_running(self) -> bool:
        if not self._lock.exists():
            return False
        with self._lock.open() as file:
            return not _take(file.fileno(), fcntl.LOCK_SH)


def _take(descriptor: int, mode: int) -> bool:
    try:
        fcntl.flock(descriptor, mode | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
