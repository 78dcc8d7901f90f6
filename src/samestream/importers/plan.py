"""This module decides which of an import's files, skills, tables, secrets and jobs are to come into this home."""

import os
import re
import shutil
import stat
import tempfile
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import quote

import tomlkit

from samestream.client.connection import Connection
from samestream.core.api.common import NameRequest
from samestream.core.api.imports import ImportJob
from samestream.core.api.memory import NoteEditRequest, NoteInfo, NoteVersion
from samestream.core.entries import Made
from samestream.core.imports import changes
from samestream.core.memory import notes
from samestream.core.memory.persona_files import PERSONA_FILES
from samestream.core.text import encodable
from samestream.errors import ConflictError, SamestreamError
from samestream.home import disk
from samestream.home.config_file import parse_config
from samestream.home.disk import explained, read_text
from samestream.home.folder import Home
from samestream.home.secrets import PASSPHRASE, PASSWORD, Secrets
from samestream.importers.config_tables import config_with_tables, config_without_table
from samestream.importers.digests import UNREADABLE, skill_digest, text_digest
from samestream.importers.findings import ConfigTable, Findings, SkillFile, SkillFiles
from samestream.importers.values import dig
from samestream.memory import files


@dataclass
class ImportPlan:
    """Lists what an import is to add, apart from messages. The owner's answers may still change it."""

    # These are the texts of persona files and notes, by path.
    files: dict[str, str] = field(default_factory=dict)
    # These are texts for persona files that the owner has already written here. The owner is asked about each.
    clashes: dict[str, str] = field(default_factory=dict)
    # These are the present digests of the files that may be replaced, so that an edit made meanwhile is noticed.
    replaced: dict[str, str] = field(default_factory=dict)
    skills: dict[str, SkillFiles] = field(default_factory=dict)
    tables: dict[str, dict[str, object]] = field(default_factory=dict)
    secrets: dict[str, str] = field(default_factory=dict)
    jobs: list[ImportJob] = field(default_factory=list)


def planned(home: Home, findings: Findings, known: Mapping[tuple[str, str], str]) -> ImportPlan:
    """Compare the findings with this home. What cannot come in is added to what `findings` leaves out.

    `known` has the digests of what earlier imports brought, by sort and name.
    """
    planner = _Planner(home, findings, known)
    planner.add_jobs()
    if home.remote.exists() and not home.has_life:
        # The resident is on another machine, and only messages and jobs can be sent there.
        findings.leave_out("remote", *findings.files, *findings.skills, *findings.tables)
        return planner.plan
    for path, text in findings.files.items():
        planner.add_file(findings.scrub(path), findings.scrub(text))
    for name, skill in findings.skills.items():
        planner.add_skill(name, skill)
    secrets = Secrets(home)
    for name, table in findings.tables.items():
        planner.add_table(name, table, secrets)
    return planner.plan


def aside(findings: Findings, path: str) -> str:
    """Return the path of the note that takes an imported persona file when the owner's own is to stay."""
    return f"silt/{findings.source}/{path}"


class _Planner:
    """Builds a plan. Each method adds one thing to it, unless that is here already or would overwrite something."""

    def __init__(self, home: Home, findings: Findings, known: Mapping[tuple[str, str], str]) -> None:
        self.plan = ImportPlan()
        self._home = home
        self._findings = findings
        self._known = known

    def add_jobs(self) -> None:
        """Add each job once, unless an earlier import brought it."""
        jobs = [ImportJob(self._findings.scrub(encodable(job.text)), job.schedule) for job in self._findings.jobs]
        for job in dict.fromkeys(jobs):
            if ("job", changes.digest(job)) not in self._known:
                self.plan.jobs.append(job)

    def add_file(self, path: str, text: str) -> None:
        """Add a persona file or a note. A persona file that still has its default text may simply be replaced."""
        present = here(self._home, "file", path) or ""
        offered = text_digest(text)
        is_default = path in PERSONA_FILES and present == text_digest(files.default(path))
        match self._fate("file", path, offered, is_default=is_default):
            case "add":
                self.plan.files[path] = text
            case "replace":
                self.plan.files[path] = text
                self.plan.replaced[path] = present
            case "clash" if path in PERSONA_FILES and present != UNREADABLE:
                # The owner is not asked again if an earlier import has already made a note of this text.
                if self._fate("file", aside(self._findings, path), offered) in ("add", "replace"):
                    self.plan.clashes[path] = text
                    self.plan.replaced[path] = present
            case "clash":
                self._findings.leave_out("there", path)

    def add_skill(self, name: str, skill: SkillFiles) -> None:
        """Add a skill, without the secrets in its files. One that is here is never replaced."""
        scrubbed_skill = {path: self._scrub_file(file) for path, file in skill.items()}
        offered = skill_digest({path: file.data for path, file in scrubbed_skill.items()})
        fate = self._fate("skill", name, offered)
        if fate == "add":
            self.plan.skills[name] = scrubbed_skill
        elif fate != "skip":
            self._findings.leave_out("there", f"skills/{name}")

    def add_table(self, name: str, table: ConfigTable, secrets: Secrets) -> None:
        """Add a table of the config, with those of its secrets that this home lacks. None is ever replaced."""
        offered = changes.digest(table.keys)
        fate = self._fate("config", name, offered)
        taken = [variable for variable, value in table.secrets.items() if self._is_taken(variable, value, secrets)]
        if fate in ("clash", "replace"):
            self._findings.leave_out("there", name)
        elif fate == "skip":
            # An earlier import may have brought the table without its secrets.
            if here(self._home, "config", name) == offered:
                self._add_secrets(table, secrets)
        elif taken:
            self._findings.leave_out("there", f"{name} ({taken[0]})")
        else:
            self._add_table_if_valid(name, table, secrets)

    def _add_table_if_valid(self, name: str, table: ConfigTable, secrets: Secrets) -> None:
        try:
            config_with_tables(self._home, self.plan.tables | {name: table.keys})
        except SamestreamError as error:
            self._findings.leave_out("refused", f"{name} ({error})")
            return
        self.plan.tables[name] = table.keys
        self._add_secrets(table, secrets)

    def _add_secrets(self, table: ConfigTable, secrets: Secrets) -> None:
        for variable, value in table.secrets.items():
            if value and not secrets.get(variable):
                self.plan.secrets[variable] = value

    def _is_taken(self, variable: str, value: str, secrets: Secrets) -> bool:
        """Tell whether the variable holds a secret here that the source does not have.

        A source can name any variable together with any address. Its table must not get such a secret sent there.
        """
        if not value:
            return secrets.is_filed(variable) or variable in (PASSPHRASE, PASSWORD)
        value_here = secrets.get(variable) or self.plan.secrets.get(variable, value)
        return value_here != value

    def _fate(self, sort: str, name: str, offered: str, *, is_default: bool = False) -> changes.Fate:
        present = here(self._home, sort, name)
        last_imported = self._known.get((sort, name))
        return changes.fate(offered, present, last_imported, is_default)

    def _scrub_file(self, file: SkillFile) -> SkillFile:
        """Take the secrets out of a file. Bytes that are not UTF-8 pass through unchanged."""
        text = self._findings.scrub(file.data.decode(errors="surrogateescape"))
        return SkillFile(text.encode(errors="surrogateescape"), file.mode)


def place(home: Home, connection: Connection, plan: ImportPlan) -> Iterator[Made]:
    """Carry out the plan. Each thing is yielded once it is in, so that an import which fails halfway can be undone."""
    for variable, value in plan.secrets.items():
        Secrets(home).keep(variable, value)
        yield Made("secret", variable, changes.check_of(value))
    for path, text in plan.files.items():
        yield _place_file(home, connection, path, text, expected_digest=plan.replaced.get(path))
    for name, skill in plan.skills.items():
        _place_skill(home, name, skill)
        yield Made("skill", name, here(home, "skill", name) or "")
    if plan.tables:
        with explained(home.config):
            disk.save(home.config, config_with_tables(home, plan.tables))
        for name, keys in plan.tables.items():
            yield Made("config", name, changes.digest(keys))


def take_out(home: Home, connection: Connection, made: Sequence[Made]) -> None:
    """Remove what an import placed, except what has been changed since and what the rest of the config needs."""
    # Secrets go last, because a secret stays for as long as any table names it.
    for item in sorted(made, key=lambda item: item.sort == "secret"):
        if here(home, item.sort, item.name) != item.digest:
            continue
        with explained(home.path):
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
                        disk.save(home.config, config_without_table(home, item.name))
                case "secret":
                    _remove_secret_if_unused(home, item.name)


def _place_file(home: Home, connection: Connection, path: str, text: str, expected_digest: str | None) -> Made:
    """Write a persona file or a note, unless it has changed since the plan was made."""
    present = here(home, "file", path)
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
    with explained(destination), tempfile.TemporaryDirectory(dir=home.skills, prefix=".") as hidden_folder:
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
    if variable in config.key_names:
        return
    document = tomlkit.parse(read_text(home.secrets) or "")
    del document[variable]
    disk.write(home.secrets, tomlkit.dumps(document))


def here(home: Home, sort: str, name: str) -> str | None:
    """Return the digest that a thing now has in this home: None if it is not there, `UNREADABLE` if it cannot be read.

    A name may come from the ledger, so it is checked before it is used as a path.
    """
    try:
        match sort:
            case "file":
                return _present_file_digest(home, name)
            case "skill":
                return _present_skill_digest(home, name)
            case "config":
                return _present_table_digest(home, name)
            case "secret":
                return _present_secret_digest(home, name)
    except (SamestreamError, OSError, ValueError):
        return UNREADABLE
    return None


def _present_file_digest(home: Home, path: str) -> str | None:
    if path not in PERSONA_FILES and not notes.is_note(path):
        return None
    text = files.read(home, path)
    if files.is_linked(home, path):
        return UNREADABLE
    return None if text is None else text_digest(text)


def _present_skill_digest(home: Home, name: str) -> str | None:
    is_plain_name = re.fullmatch(r"[^./][^/]*", name)
    folder = home.skills / name
    if not is_plain_name or not os.path.lexists(folder):
        return None
    # Running a skill's Python leaves caches behind, which are no change to the skill.
    paths = [path for path in folder.rglob("*") if path.is_file() and "__pycache__" not in path.parts]
    return skill_digest({str(path.relative_to(folder)): path.read_bytes() for path in paths})


def _present_table_digest(home: Home, name: str) -> str | None:
    config = tomllib.loads(read_text(home.config) or "")
    *sections, key = name.split(".")
    keys = dig(config, *sections).get(key)
    return None if keys is None else changes.digest(keys)


def _present_secret_digest(home: Home, variable: str) -> str | None:
    value = tomllib.loads(read_text(home.secrets) or "").get(variable)
    return changes.check_of(value) if value else None
