"""This module holds the `configure` action, by which a model proposes a change of config.toml, and its undo.

The file's comments may hold secrets, so its text never goes on the ledger. The copy for an undo lies in the home.
"""

import hashlib
from pathlib import Path
from typing import Any

from samestream.core.work.grant_rules import ActionEffect
from samestream.errors import RequestError
from samestream.home import config_proposals, disk
from samestream.home.folder import Home
from samestream.i18n import tell
from samestream.work.action import (
    Action,
    ActionContext,
    ActionDeclaration,
    ActionResult,
    RunningOrder,
    if_bench_is_kept,
)

MAX_KEPT_COPIES = 20
DIGEST_CHARS = 12


def _undo(action_context: ActionContext, order_seq: int) -> str:
    """Put back the file as it was before that order, unless it has changed since."""
    home = action_context.home
    copy = next(home.config_copies.glob(f"{order_seq}-*"), None)
    if not copy:
        raise RequestError("request.cannot_undo", seq=order_seq, why=tell("configure.no_copy"))
    content = _read(home.config)
    if copy.name != _copy_name(order_seq, content):
        raise RequestError("request.moved_on", path=home.config)
    old_content = _read(copy)
    _write(home.config, old_content)
    copy.unlink()
    return _when_it_applies(old_content, content)


class ConfigureAction(Action):
    """Propose settings; see self/config."""

    declaration = ActionDeclaration(
        name="configure",
        is_offered=if_bench_is_kept,
        outside=False,
        grant=None,
        told_to_models="arguments",
        shows_receipt=True,
        undo=_undo,
    )

    # This has the new value of each dotted key, or None to remove it.
    changes: dict[str, Any]

    async def effect(self, action_context: ActionContext) -> ActionEffect:
        """Show the diff, and a digest of the file, so that the order is not run if the file changes while it waits."""
        if action_context.origin.principal.startswith("hook:"):
            raise RequestError("request.config_webhook")
        path = action_context.home.config
        old_content = _read(path)
        proposal = config_proposals.propose(old_content, self.changes, path)
        lines = [f"configure config.toml ({_digest(old_content)}):", *proposal.diff]
        if config_proposals.needs_restart(old_content, proposal.content):
            lines.append("(needs a restart: samestream stop)")
        return ActionEffect(self.declaration.name, shown="\n".join(lines), risk="high")

    async def perform(self, action_context: ActionContext, running: RunningOrder) -> ActionResult:
        """Keep a copy of the old file, and write the new one. The resident takes it up as it would the owner's edit."""
        home = action_context.home
        old_content = _read(home.config)
        proposal = config_proposals.propose(old_content, self.changes, home.config)
        _keep_copy(home, _copy_name(running.seq, proposal.content), old_content)
        _write(home.config, proposal.content)

        sentences = [tell("configure.done"), _when_it_applies(old_content, proposal.content)]
        new_secrets = set(proposal.config.secret_names) - set(action_context.config.secret_names)
        missing = sorted(name for name in new_secrets if not action_context.secrets.get(name))
        if missing:
            sentences.append(tell("configure.missing", names=", ".join(missing)))
        sentences.append(tell("configure.how_to_undo", seq=running.seq))
        return ActionResult(ok=True, text=" ".join(sentences))


def _when_it_applies(old_content: bytes, new_content: bytes) -> str:
    needs_restart = config_proposals.needs_restart(old_content, new_content)
    return tell("configure.restart" if needs_restart else "configure.next_turn")


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:DIGEST_CHARS]


def _copy_name(order_seq: int, new_content: bytes) -> str:
    """Return the name of the copy from before an order. It also says what the order made of the file."""
    return f"{order_seq}-{_digest(new_content)}.toml"


def _keep_copy(home: Home, name: str, content: bytes) -> None:
    """Keep the old content, and delete the oldest copies."""
    with disk.explain_file_errors(home.config_copies):
        home.config_copies.mkdir(mode=0o700, exist_ok=True)
        _write(home.config_copies / name, content)
        copies = sorted(home.config_copies.glob("*.toml"), key=lambda copy: copy.stat().st_mtime_ns)
        for copy in copies[:-MAX_KEPT_COPIES]:
            copy.unlink()


def _read(path: Path) -> bytes:
    with disk.explain_file_errors(path):
        return path.read_bytes() if path.exists() else b""


def _write(path: Path, content: bytes) -> None:
    """Replace a file's bytes in one step. It keeps its mode, and a link to it stays a link."""
    with disk.explain_file_errors(path):
        file_format = disk.format_of(path)
        with disk.atomic_writer(path) as file:
            file.write(content)
        if file_format:
            path.chmod(file_format.mode)
