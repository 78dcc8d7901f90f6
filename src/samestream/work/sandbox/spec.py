"""This module decides what a command can reach, from its visit's contract and its turn's audience."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from samestream.core.entries import Audience, Contract
from samestream.core.trust import audiences, contracts
from samestream.home.config import Config
from samestream.home.folder import Home
from samestream.work import added_folders
from samestream.work.real_paths import is_within_any, real_path
from samestream.work.sandbox import python_environment
from samestream.work.sandbox.programs import SYSTEM_FOLDERS, Programs, find_programs


class SandboxSpec(NamedTuple):
    """This says what a command can reach besides the system's programs. All its paths are real ones."""

    # This folder is thrown away afterwards. It holds the command's `temporary` folder and its attachments.
    scratch: Path
    workspace: Path
    python: Path
    programs: Programs
    start: Path
    skills: Path | None = None
    # The config adds these folders.
    folders: tuple[Path, ...] = ()
    # These paths lie within what the command can see, and are covered up.
    hidden: tuple[Path, ...] = ()
    # The command can change these and its temporary folder, and nothing else.
    writable: tuple[Path, ...] = ()
    # Each of these folders has one attachment, and appears under its name in the workspace's `attachments/`.
    attachments: tuple[Path, ...] = ()
    # These lie within a writable folder of the workspace, and yet cannot be changed or moved.
    read_only: tuple[Path, ...] = ()

    @property
    def temporary(self) -> Path:
        """The command's home, and its folder for temporary files."""
        return self.scratch / "tmp"

    @property
    def undoable(self) -> list[Path]:
        """The owner's folders that the command can change."""
        return [path for path in self.writable if path != self.python and not path.is_relative_to(self.scratch)]


def bare_spec(scratch: Path, programs: Programs, *, is_sandboxed: bool = True) -> SandboxSpec:
    """Return a sandbox with nothing of the past in it. Its workspace and its Python are new, and are thrown away."""
    workspace = scratch / "workspace"
    python = python_environment.prepare(scratch / "python", is_sandboxed=is_sandboxed)
    workspace.mkdir()
    return SandboxSpec(
        scratch, workspace, python, programs, start=workspace, hidden=programs.hidden, writable=(workspace, python)
    )


def spec_for(
    home: Home,
    config: Config,
    contract: Contract,
    audience: Audience,
    scratch: Path,
    *,
    named_folder: Path | None,
    may_install: bool,
    is_sandboxed: bool,
) -> SandboxSpec:
    """Return what a command may reach. The owner has allowed it to change `named_folder`, and it starts there."""
    folders = added_folders.list_folders(home, config)
    closed_places = added_folders.closed_places(home)
    programs = find_programs(changeable=[*folders, *closed_places])
    shown_folders = [*SYSTEM_FOLDERS, *programs.readable]
    if not contracts.sees_past(contract):
        spec = bare_spec(scratch, programs, is_sandboxed=is_sandboxed)
        return spec._replace(hidden=(*spec.hidden, *_within(closed_places, shown_folders)))

    workspace = real_path(home.workspace)
    python = python_environment.prepare(real_path(home.python), is_sandboxed=is_sandboxed)
    hidden = [*programs.hidden, *_within(closed_places, [*shown_folders, *folders, workspace])]
    hidden = [path for path in hidden if path != workspace]
    if not audiences.is_local(audience):
        # The command's output may go to a cloud model.
        hidden += _find_local_only_paths(workspace)

    writable = []
    if contract.permissions.emit_snapshots:
        if named_folder != workspace:
            writable = writable_unasked(workspace, audience)
        if named_folder:
            writable.append(named_folder)
        # What is installed runs in every later command, so nothing private may get in there.
        if may_install and audience == "owner":
            writable.append(python)
    return SandboxSpec(
        scratch,
        workspace,
        python,
        programs,
        start=named_folder or workspace,
        skills=real_path(home.skills),
        folders=tuple(folders),
        hidden=tuple(hidden),
        writable=tuple(writable),
    )


def _within(paths: list[Path], folders: list[Path]) -> list[Path]:
    return [path for path in paths if is_within_any(path, folders)]


def writable_unasked(workspace: Path, audience: Audience) -> list[Path]:
    """Return the part of the workspace that may hold what this turn has seen, by the same rule as for `write`."""
    if audience == "owner":
        return [workspace]
    local_folder = workspace / audiences.LOCAL_FOLDER
    if audiences.is_private(audience) or local_folder.is_symlink() or local_folder.is_file():
        return []
    local_folder.mkdir(exist_ok=True)
    return [local_folder]


def _find_local_only_paths(workspace: Path) -> Iterator[Path]:
    """Yield what is named as being for local models only, and each folder that cannot be searched for such names."""
    for parent, folder_names, file_names in os.walk(workspace):
        found = {name for name in folder_names + file_names if name.lower() == audiences.LOCAL_FOLDER}
        found |= {name for name in folder_names if not os.access(os.path.join(parent, name), os.R_OK | os.X_OK)}
        yield from (Path(parent, name) for name in found if not Path(parent, name).is_symlink())
        # Changing the list in place keeps `os.walk` out of those folders.
        folder_names[:] = [name for name in folder_names if name not in found]
