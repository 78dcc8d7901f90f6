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
MAX_DIFF_MB = 1

# A coding agent can write hooks and a file system monitor, so git must run neither. Signing could ask for a passphrase.
SAFE_OPTIONS = ("-c", "core.hooksPath=/dev/null", "-c", "core.fsmonitor=false", "-c", "commit.gpgsign=false")
PLAIN_OUTPUT_OPTIONS = ("-c", "core.quotepath=false", "-c", "color.ui=false")
# With these, nothing in the repository's settings can leave a change out of a diff, or put other text in its place.
WHOLE_DIFF_OPTIONS = (
    "--no-ext-diff",
    "--no-textconv",
    "--no-relative",
    "--ignore-submodules=none",
    "--submodule=short",
)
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
        result = await self._attempt(subcommand, *arguments)
        return self._output_of(subcommand, result)

    async def changes_from(self, commit: str, base: str) -> str | None:
        """Return the diff of all that merging a commit would bring to `base`, or None if it is too large to show.

        It is never cut, since lines would then seem to belong to another file. Git's attributes can have a text pass
        for a binary file, so all files are taken for texts, unless that shows that one of them is none.
        """
        arguments = ["--stat", "--patch", *WHOLE_DIFF_OPTIONS, f"{base}...{commit}", "--"]
        kept_bytes = MAX_DIFF_MB * 1_000_000 // 2
        result = await self._attempt("diff", "--text", *arguments, kept_bytes=kept_bytes)
        if result.is_cut or "\N{REPLACEMENT CHARACTER}" in result.text:
            result = await self._attempt("diff", *arguments, kept_bytes=kept_bytes)
        return None if result.is_cut else self._output_of("diff", result)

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

    async def _attempt(self, *arguments: str, kept_bytes: int = process.KEPT_OUTPUT_BYTES) -> process.ProcessResult:
        command = ["git", *SAFE_OPTIONS, *PLAIN_OUTPUT_OPTIONS, *arguments]
        env = process.make_environment(self._secrets) | EXTRA_ENVIRONMENT
        return await process.run(command, self.folder, env, TIMEOUT_SECONDS, kept_bytes=kept_bytes)

    def _output_of(self, subcommand: str, result: process.ProcessResult) -> str:
        if not result.ok:
            reason = self._secrets.redact(result.text)[-MAX_ERROR_CHARS:]
            raise RequestError("request.git", command=subcommand, why=reason)
        return result.text
