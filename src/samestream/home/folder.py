"""This module says where everything is in a home, and holds the lock that makes one process its resident."""

import fcntl
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from samestream.errors import AlreadyRunningError
from samestream.home.disk import explain_file_errors

DEFAULT_HOME = "~/.samestream"
SUBFOLDERS = ("keys", "device", "run", "silt", "silt/private", "snapshots", "workspace", "skills")

LOCK_ATTEMPTS = 25
LOCK_RETRY_SECONDS = 0.02


class Home:
    """This names the files and folders of one persona's home. Making a `Home` creates none of them."""

    def __init__(self, path: str | os.PathLike[str] | None = None) -> None:
        self.path = Path(path or os.environ.get("SAMESTREAM_HOME") or DEFAULT_HOME).expanduser().resolve()
        self.config = self.path / "config.toml"
        self.secrets = self.path / "secrets.toml"
        self.ledger = self.path / "ledger.db"
        self.silt = self.path / "silt"
        self.snapshots = self.path / "snapshots"
        self.workspace = self.path / "workspace"
        self.skills = self.path / "skills"
        self.tasks = self.path / "tasks"  # Coding agents have their worktrees here.
        self.python = self.path / "python"  # Commands install their packages here.
        self.set_aside = self.path / "set-aside"  # It holds hand edits that could not become part of the persona.
        self.undo = self.path / "undo"  # It holds the old content of the files that orders have changed.
        self.spare = self.path / "spare"  # It holds a second copy of the ledger, from which `recover` can go on.
        self.spare_key = self.spare / "persona.key"

        keys = self.path / "keys"
        self.persona_key = keys / "persona.key"
        self.next_key = keys / "persona.new"  # A rotated key waits here until the ledger knows of it.
        self.anchor = keys / "anchor"  # By this empty folder the home is told from a copy of it.
        self.anchor_record = keys / "anchor.json"  # It holds what the file system said of that folder.

        # These files hold this machine's identity as a device, and its own bookkeeping.
        device = self.path / "device"
        self.device_key = device / "device.key"
        self.tool_key = device / "mcp.key"  # All coding tools on this machine share this key.
        self.pin = device / "pin.json"  # It names the persona, and the newest state that this device has seen.
        self.remote_addresses = device / "remote"  # It lists the addresses of a persona that lives on other machines.
        self.input_history = device / "history"  # It holds what was typed in the terminal's chat.
        self.last_written_commit = device / "written"  # It holds the seq of the last commit that the files have.
        self.mirror_record = device / "mirrored"  # It records what this home last wrote to the notes' files.
        self.scan_record = device / "scanned"  # It records which notes of a large vault equal their versions.
        self.ledger_url_file = device / "ledger"  # It holds PostgreSQL's URL, if the ledger is there.
        self.former_ledgers = device / "ledger.former"  # It lists the copies that changes of engine have left behind.
        self.config_copies = device / "configs"  # It holds config.toml as it was before each approved change.
        self.browser_profile = device / "browser.json"  # It holds the sign-ins that the owner made for the browser.
        self.backup_records = device / "backups.json"  # It says what was found when each backup was last read.
        self.file_erase_record = device / "file-erase.json"
        self.backup_advice_marker = device / "advised"  # The owner has been told to make backups.
        self.move_snapshot = device / "snapshot.age"  # The snapshot of a move lies here until it is restored.

        # Each of these markers exists while some work is unfinished, so that a crash cannot lose that work.
        self.erase_marker = device / "scrubbing"  # An erase has not yet reached the last byte.
        self.postponed_lines = device / "postponed-lines"  # An erase is yet to take these out of files.
        self.revoke_marker = device / "revoking"  # The resident must revoke trust before it does anything else.
        self.arrival_marker = device / "arriving"  # A restore or a move has not yet put everything in place.

        run = self.path / "run"
        self.address_file = run / "resident.json"  # It tells clients how to reach the running resident.
        self.port_file = run / "port"  # It holds the last port, which the next resident tries first.
        self.lease_file = run / "lease"  # It holds the token with which this home last held the lease.
        self.log = run / "resident.log"
        self.model_log = run / "model.log"
        self.scratch = run / "command"  # The running command has its temporary files and its attachments here.
        self.browser_downloads = run / "downloads"  # The browser's downloads lie here until they are whole.
        self._lock = run / "lock"
        self._upgrade_lock = run / "upgrade"

    @property
    def has_persona(self) -> bool:
        """Say whether a persona lives in this home. One that is only a device of another machine's has none."""
        return self.has_key or self.ledger.exists()

    @property
    def has_key(self) -> bool:
        """Say whether the persona's key is here, if only in the spare copy. Then no new persona may be made here."""
        return self.persona_key.exists() or self.spare_key.exists()

    def prepare(self) -> None:
        """Create the home and its folders, for the owner's eyes only."""
        with explain_file_errors(self.path):
            self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
            self.path.chmod(0o700)
            for folder in SUBFOLDERS:
                # It may exist, or be behind a link to a disk that is not mounted. Whatever needs it then reports that.
                with suppress(FileExistsError, FileNotFoundError):
                    (self.path / folder).mkdir(mode=0o700)

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Hold the home's lock during the block, or raise `AlreadyRunningError` if another process holds it.

        The system frees the lock when its holder dies, so it cannot go stale as a file with a process id can.
        """
        self.prepare()
        with self._lock.open("a") as file:
            if not _wait_for_lock(file.fileno()):
                raise AlreadyRunningError("resident.already_running", home=self.path)
            # An address that is still there names a process that is gone.
            self.address_file.unlink(missing_ok=True)
            yield

    def is_running(self) -> bool:
        """Say whether some process holds the home's lock."""
        return _is_held(self._lock)

    @contextmanager
    def upgrading(self) -> Iterator[None]:
        """Be the one process that replaces an earlier version's resident. Wait for any other that is doing so."""
        with explain_file_errors(self._upgrade_lock):
            file = self._upgrade_lock.open("a")
        with file:
            fcntl.flock(file.fileno(), fcntl.LOCK_EX)
            yield

    def is_upgrading(self) -> bool:
        return _is_held(self._upgrade_lock)


def _is_held(lock: Path) -> bool:
    if not lock.exists():
        return False
    with lock.open() as file:
        return not _try_lock(file.fileno(), fcntl.LOCK_SH)


def _wait_for_lock(descriptor: int) -> bool:
    """Try for a moment to take the exclusive lock, because `is_running` also holds the lock for an instant."""
    for _ in range(LOCK_ATTEMPTS):
        if _try_lock(descriptor, fcntl.LOCK_EX):
            return True
        time.sleep(LOCK_RETRY_SECONDS)
    return False


def _try_lock(descriptor: int, mode: int) -> bool:
    try:
        fcntl.flock(descriptor, mode | fcntl.LOCK_NB)
    except BlockingIOError:
        # Another holder has the lock, which is what the caller wants to know.
        return False
    return True
