"""This module runs git in the owner's repositories, and in the worktrees of coding agents."""

import os
from pathlib import Path
from typing import Literal

from samestream.errors import RequestError, SamestreamError
from samestream.home.config import Config
from samestream.home.folder import Home
from samestream.home.secrets import Secrets
from samestream.work import process

TIMEOUT_SECONDS = 300
MAX_ERROR_CHARS = 1000

# A coding agent can write hooks and a file system monitor, so git must run neither. Signing could ask for a passphrase.
SAFE_OPTIONS = ("-c", "core.hooksPath=/dev/null", "-c", "core.fsmonitor=false", "-c", "commit.gpgsign=false")
PLAIN_OUTPUT_OPTIONS = ("-c", "core.quotepath=false", "-c", "color.ui=false")
# git uses EMAIL only if the owner has set no address of their own. The editor "true" accepts each message as it is.
EXTRA_ENVIRONMENT = {"EMAIL": "samestream@localhost", "GIT_EDITOR": "true"}


def find_repo(home: Home, config: Config, name: str) -> Path:
    """Return the path of the repository that the config has under this name. Refuse any other name."""
    if name not in config.repos:
        raise RequestError("request.arguments", why=f"repo: {' | '.join(config.repos)}")
    return home.path / os.path.expanduser(config.repos[name].path)


class Git:
    """This runs git in one repository or worktree. Any command that fails raises a `RequestError`."""

    def __init__(self, folder: Path, secrets: Secrets) -> None:
        self.folder = folder
        self._secrets = secrets

    async def run(self, subcommand: str, *arguments: str) -> str:
        """Run one command, and return its output."""
        command = ["git", *SAFE_OPTIONS, *PLAIN_OUTPUT_OPTIONS, subcommand, *arguments]
        env = process.make_environment(self._secrets) | EXTRA_ENVIRONMENT
        result = await process.run(command, self.folder, env, TIMEOUT_SECONDS)
        if not result.ok:
            reason = self._secrets.redact(result.text)[-MAX_ERROR_CHARS:]
            raise RequestError("request.git", command=subcommand, why=reason)
        return result.text

    async def head(self) -> str:
        return await self.run("rev-parse", "HEAD")

    async def current_branch(self) -> str:
        """Return the branch that is checked out, or "" if there is none."""
        return await self.run("branch", "--show-current")

    async def commit_all(self, message: str) -> str:
        """Commit every change, if there is any, and return the commit that is then checked out."""
        await self.run("add", "-A")
        staged_files = await self.run("diff", "--cached", "--name-only")
        if staged_files:
            await self.run("commit", "-q", "-m", message)
        return await self.head()

    async def run_or_abort(self, subcommand: Literal["merge", "revert"], *arguments: str) -> str:
        """Merge or revert without ever leaving a conflict behind, and return the commit that is then checked out.

        It refuses to begin while the owner has changes or a merge of their own under way, which an abort could lose.
        """
        # One of these two files exists while a merge or a revert is unfinished.
        marker_paths = await self.run(
            "rev-parse", "--path-format=absolute", "--git-path", "MERGE_HEAD", "--git-path", "REVERT_HEAD"
        )

        def is_unfinished() -> bool:
            return any(os.path.exists(path) for path in marker_paths.splitlines())

        changed_files = await self.run("status", "--porcelain", "--untracked-files=no")
        if changed_files or is_unfinished():
            raise RequestError("request.dirty", path=self.folder)
        try:
            await self.run(subcommand, "--no-edit", *arguments)
        except SamestreamError:
            if is_unfinished():
                await self.run(subcommand, "--abort")
            raise
        return await self.head()
