"""This module puts a planned import's files, skills, tables and secrets into the home, and takes them out again."""

import shutil
import stat
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote

import tomlkit

from samestream.client.connection import Connection
from samestream.core.api.common import NameRequest
from samestream.core.api.memory import NoteEditRequest, NoteInfo, NoteVersion
from samestream.core.entries import Made
from samestream.core.imports import second_import
from samestream.errors import ConflictError, SamestreamError
from samestream.home import disk
from samestream.home.config_file import parse_config
from samestream.home.disk import explain_file_errors, read_text
from samestream.home.folder import Home
from samestream.home.secrets import Secrets
from samestream.importers.digests import present_digest, text_digest
from samestream.importers.findings import SkillFiles
from samestream.importers.plan import ImportPlan
from samestream.importers.toml_edits import config_with_tables, config_without_table
from samestream.memory import files


def carry_out_plan(home: Home, connection: Connection, plan: ImportPlan) -> Iterator[Made]:
    """Carry out the plan. Each thing is yielded once it is in, so that an import which fails halfway can be undone."""
    for variable, value in plan.secrets.items():
        Secrets(home).save(variable, value)
        yield Made("secret", variable, second_import.secret_digest(value))
    for path, text in plan.files.items():
        yield _place_file(home, connection, path, text, expected_digest=plan.replaced_digests.get(path))
    for name, skill in plan.skills.items():
        _place_skill(home, name, skill)
        yield Made("skill", name, present_digest(home, "skill", name) or "")
    if plan.tables:
        with explain_file_errors(home.config):
            disk.save_keeping_format(home.config, config_with_tables(home, plan.tables))
        for name, keys in plan.tables.items():
            yield Made("config", name, second_import.digest(keys))


def remove_imported(home: Home, connection: Connection, made: Sequence[Made]) -> None:
    """Remove what an import placed, except what has been changed since and what the rest of the config needs."""
    # Secrets go last, because a secret stays for as long as any table names it.
    for item in sorted(made, key=lambda item: item.sort == "secret"):
        if present_digest(home, item.sort, item.name) != item.digest:
            continue
        with explain_file_errors(home.path):
            match item.sort:
                case "file" if item.replaced:
                    connection.call("POST", "/v1/memory/undo", NoteVersion, NameRequest(item.name))
                case "file":
                    _remove_file(home, item.name)
                case "skill":
                    shutil.rmtree(home.skills / item.name)
                case "config":
                    # The table stays if the config would be invalid without it. The caller lists what has stayed.
                    with suppress(SamestreamError):
                        disk.save_keeping_format(home.config, config_without_table(home, item.name))
                case "secret":
                    _remove_secret_if_unused(home, item.name)


def _place_file(home: Home, connection: Connection, path: str, text: str, expected_digest: str | None) -> Made:
    """Write a persona file or a note, unless it has changed since the plan was made."""
    present = present_digest(home, "file", path)
    if present != expected_digest:
        raise ConflictError("request.conflict", path=path)
    if present:
        # The resident does the replacing, so that the version before is sure to be on the ledger.
        note = connection.call("GET", f"/v1/memory/note?name={quote(path)}", NoteInfo)
        connection.call("POST", "/v1/memory/note", NoteInfo, NoteEditRequest(path=path, text=text, base=note.seq))
    else:
        files.write(home, path, text)
    return Made("file", path, text_digest(text), replaced=bool(present))


def _place_skill(home: Home, name: str, skill: SkillFiles) -> None:
    """Write a skill into a hidden folder and then move it, so that the resident never sees half of it."""
    destination = home.skills / name
    with explain_file_errors(destination), tempfile.TemporaryDirectory(dir=home.skills, prefix=".") as hidden_folder:
        draft = Path(hidden_folder, name)
        for relative_path, file in skill.items():
            path = draft / relative_path
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(file.data)
            path.chmod(0o700 if file.mode & stat.S_IXUSR else 0o600)
        draft.rename(destination)


def _remove_file(home: Home, path: str) -> None:
    """Delete a file, and the folders that this leaves empty, apart from the home and silt/ itself."""
    files.write(home, path, None)
    for folder in Path(path).parents[:-2]:
        with suppress(OSError):  # A folder that still holds something is meant to stay.
            (home.path / folder).rmdir()


def _remove_secret_if_unused(home: Home, variable: str) -> None:
    config = parse_config(read_text(home.config) or "", home.config)
    if variable in config.secret_names:
        return
    document = tomlkit.parse(read_text(home.secrets) or "")
    del document[variable]
    disk.write(home.secrets, tomlkit.dumps(document))
