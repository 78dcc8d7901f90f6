"""This module decides which of an import's files, skills, tables, secrets and jobs are to come into this home."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from samestream.core.api.imports import ImportJob
from samestream.core.imports import second_import
from samestream.core.memory.persona_files import PERSONA_FILES
from samestream.core.text import make_encodable
from samestream.errors import SamestreamError
from samestream.home.folder import Home
from samestream.home.secrets import DATABASE_PASSWORD_VARIABLE, PASSPHRASE_VARIABLE, Secrets
from samestream.importers.digests import UNREADABLE, present_digest, skill_digest, text_digest
from samestream.importers.findings import ConfigTable, Findings, SkillFile, SkillFiles
from samestream.importers.toml_edits import config_with_tables
from samestream.memory import files


@dataclass
class ImportPlan:
    """This lists what an import is to add, apart from messages. The owner's answers may still change it."""

    # These are the texts of persona files and notes, by path.
    files: dict[str, str] = field(default_factory=dict)
    # These are texts for persona files that the owner has already written here. The owner is asked about each.
    clashes: dict[str, str] = field(default_factory=dict)
    # These are the present digests of the files that may be replaced, so that an edit made meanwhile is noticed.
    replaced_digests: dict[str, str] = field(default_factory=dict)
    skills: dict[str, SkillFiles] = field(default_factory=dict)
    tables: dict[str, dict[str, object]] = field(default_factory=dict)
    secrets: dict[str, str] = field(default_factory=dict)
    jobs: list[ImportJob] = field(default_factory=list)


def make_plan(home: Home, findings: Findings, imported_before: Mapping[tuple[str, str], str]) -> ImportPlan:
    """Compare the findings with this home. What cannot come in is added to what `findings` leaves out.

    `imported_before` has the digests of what earlier imports brought, by sort and name.
    """
    planner = _Planner(home, findings, imported_before)
    planner.add_jobs()
    if home.remote_addresses.exists() and not home.has_persona:
        # The resident is on another machine, and only messages and jobs can be sent there.
        findings.leave_out("remote", *findings.files, *findings.skills, *findings.tables)
        return planner.plan
    for path, text in findings.files.items():
        planner.add_file(findings.redact(path), findings.redact(text))
    for name, skill in findings.skills.items():
        planner.add_skill(name, skill)
    secrets = Secrets(home)
    for name, table in findings.tables.items():
        planner.add_table(name, table, secrets)
    return planner.plan


def fallback_note_path(findings: Findings, path: str) -> str:
    """Return the path of the note that takes an imported persona file when the owner's own is to stay."""
    return f"silt/{findings.source}/{path}"


class _Planner:
    """This builds a plan.

    Each method adds one thing to it, unless that is here already or would overwrite something.
    """

    def __init__(self, home: Home, findings: Findings, imported_before: Mapping[tuple[str, str], str]) -> None:
        self.plan = ImportPlan()
        self._home = home
        self._findings = findings
        self._imported_before = imported_before

    def add_jobs(self) -> None:
        """Add each job once, unless an earlier import brought it."""
        jobs = [ImportJob(self._findings.redact(make_encodable(job.text)), job.schedule) for job in self._findings.jobs]
        for job in dict.fromkeys(jobs):
            if ("job", second_import.digest(job)) not in self._imported_before:
                self.plan.jobs.append(job)

    def add_file(self, path: str, text: str) -> None:
        """Add a persona file or a note. A persona file that still has its default text may simply be replaced."""
        present = present_digest(self._home, "file", path) or ""
        offered = text_digest(text)
        is_default = path in PERSONA_FILES and present == text_digest(files.default_text(path))
        match self._fate("file", path, offered, is_default=is_default):
            case "add":
                self.plan.files[path] = text
            case "replace":
                self.plan.files[path] = text
                self.plan.replaced_digests[path] = present
            case "clash" if path in PERSONA_FILES and present != UNREADABLE:
                # The owner is not asked again if an earlier import has already made a note of this text.
                if self._fate("file", fallback_note_path(self._findings, path), offered) in ("add", "replace"):
                    self.plan.clashes[path] = text
                    self.plan.replaced_digests[path] = present
            case "clash":
                self._findings.leave_out("there", path)

    def add_skill(self, name: str, skill: SkillFiles) -> None:
        """Add a skill, without the secrets in its files. One that is here is never replaced."""
        redacted_skill = {path: self._redact_file(file) for path, file in skill.items()}
        offered = skill_digest({path: file.data for path, file in redacted_skill.items()})
        fate = self._fate("skill", name, offered)
        if fate == "add":
            self.plan.skills[name] = redacted_skill
        elif fate != "skip":
            self._findings.leave_out("there", f"skills/{name}")

    def add_table(self, name: str, table: ConfigTable, secrets: Secrets) -> None:
        """Add a table of the config, with those of its secrets that this home lacks. None is ever replaced."""
        offered = second_import.digest(table.keys)
        fate = self._fate("config", name, offered)
        taken = [variable for variable, value in table.secrets.items() if self._is_taken(variable, value, secrets)]
        if fate in ("clash", "replace"):
            self._findings.leave_out("there", name)
        elif fate == "skip":
            # An earlier import may have brought the table without its secrets.
            if present_digest(self._home, "config", name) == offered:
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
            return secrets.is_in_file(variable) or variable in (PASSPHRASE_VARIABLE, DATABASE_PASSWORD_VARIABLE)
        value_here = secrets.get(variable) or self.plan.secrets.get(variable, value)
        return value_here != value

    def _fate(self, sort: str, name: str, offered: str, *, is_default: bool = False) -> second_import.Fate:
        present = present_digest(self._home, sort, name)
        last_imported = self._imported_before.get((sort, name))
        return second_import.fate_of(offered, present, last_imported, is_default)

    def _redact_file(self, file: SkillFile) -> SkillFile:
        """Take the secrets out of a file. Bytes that are not UTF-8 pass through unchanged."""
        text = self._findings.redact(file.data.decode(errors="surrogateescape"))
        return SkillFile(text.encode(errors="surrogateescape"), file.mode)
