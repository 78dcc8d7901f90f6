"""This module says which orders and grants could put the persona's key into the hands of whoever approves them.

Some hand the key over. The others run a program as the owner outside the sandbox, or change what will be run.
"""

import sys
from pathlib import Path
from typing import Any

from samestream.core.entries import Grant, Job, Want
from samestream.core.work.order_text import escape_invisible, parse_want
from samestream.errors import RequestError
from samestream.home.config import Config
from samestream.home.folder import Home
from samestream.ledger.work import WorkItems
from samestream.work import added_folders, catalogue
from samestream.work.actions import custody
from samestream.work.actions.coding_agents import CodeAction
from samestream.work.actions.configure import ConfigureAction
from samestream.work.actions.jobs import RenewJobAction, ScheduleAction
from samestream.work.actions.reschedule import RescheduleAction
from samestream.work.actions.run import NO_SANDBOX, RunAction
from samestream.work.actions.write_file import WriteFileAction
from samestream.work.grant_syntax import normalise_grant
from samestream.work.real_paths import is_within_any, real_path

# What is written in these folders of the user's is run later, or lets someone log in.
USERS_PROGRAM_FOLDERS = (".config", ".local/bin", ".ssh", "Library/LaunchAgents")


def action_reaches_key(
    home: Home, config: Config, work_items: WorkItems, name: str, arguments: dict[str, Any], shown: str = ""
) -> bool:
    """Say whether the action could reach the key. `shown` is its order's text, which is just what would be done."""
    try:
        action = catalogue.resolve_action(config, name, arguments)
    except RequestError:
        # It cannot run either, and the caller meets the same error there.
        return False
    match action:
        case custody.MoveAction() | custody.StandbyAction() | custody.RotateKeyAction():
            return True
        case ConfigureAction() | CodeAction():
            return True
        case RunAction():
            names = [escape_invisible(f" folder={folder}") for folder in _folders_with_programs(home, config)]
            return shown.startswith(NO_SANDBOX) or any(name in shown for name in names)
        case WriteFileAction():
            return is_within_any(Path(action.path), _folders_with_programs(home, config))
        case ScheduleAction():
            return any(grant_reaches_key(config, parse_want(grant)) for grant in action.grants)
        case RenewJobAction() | RescheduleAction(keep_grants=True):
            return any(grant_reaches_key(config, want) for want in _wants_of(work_items, action.job))
    return False


def grant_reaches_key(config: Config, want: Want | None) -> bool:
    """Say whether the grant would let such an action run unasked. The others that reach the key are never granted."""
    try:
        want = normalise_grant(config, want)
    except RequestError:
        # It cannot be granted either, and the caller meets the same error there.
        return False
    if want.action == RunAction.declaration.name and "folder" in want.where:
        return _holds_programs(Path(want.where["folder"]))
    return want.action == CodeAction.declaration.name


def _wants_of(work_items: WorkItems, seq: int) -> list[Want]:
    """Return the grants that a job came with, and those that it was given later."""
    job = work_items.get(Job, seq)
    added = [grant.body.want for grant in work_items.open(Grant) if grant.body.principal == f"job:{seq}"]
    return [*(job.body.wants if job else ()), *added]


def _folders_with_programs(home: Home, config: Config) -> list[Path]:
    return [folder for folder in added_folders.list_folders(home, config) if _holds_programs(folder)]


def _holds_programs(folder: Path) -> bool:
    """Say whether the folder has any of the resident's own code, or of the files that start a shell or a service."""
    user_folder = Path.home()
    own_code = [Path(sys.prefix), Path(__file__).parents[1]]
    places = [real_path(place) for place in (*own_code, *(user_folder / name for name in USERS_PROGRAM_FOLDERS))]
    holds_one = any(place.is_relative_to(folder) for place in (real_path(user_folder), *places))
    return holds_one or any(folder.is_relative_to(place) for place in places)
