"""The files, skills, config and secrets of an import: which are new here, putting them in, and taking them out."""

import os
import re
import shutil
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
from samestream.core.memory import notes, versions
from samestream.core.memory.persona_files import PERSONA_FILES
from samestream.core.text import encodable
from samestream.errors import ConflictError, SamestreamError
from samestream.home import disk
from samestream.home.config_file import parse_config
from samestream.home.disk import explained, read_text
from samestream.home.folder import Home
from samestream.home.secrets import PASSPHRASE, PASSWORD, Secrets
from samestream.importers.findings import Findings, dig
from samestream.memory import files

UNREADABLE = "?"  # in the place of a digest


@dataclass
class ImportPlan:
    files: dict[str, str] = field(default_factory=dict)
    clashes: dict[str, str] = field(default_factory=dict)  # persona files that the owner has already written
    replaced: dict[str, str] = field(default_factory=dict)  # the digests of the files that are to be replaced
    skills: dict[str, dict[str, tuple[bytes, int]]] = field(default_factory=dict)
    tables: dict[str, dict[str, object]] = field(default_factory=dict)
    secrets: dict[str, str] = field(default_factory=dict)
    jobs: list[ImportJob] = field(default_factory=list)


def planned(home: Home, found: Findings, known: Mapping[tuple[str, str], str]) -> ImportPlan:
    """`known` has what was imported before. What cannot be carried over is added to what `found` leaves."""
    jobs = dict.fromkeys(ImportJob(found.scrub(encodable(job.text)), job.schedule) for job in found.jobs)
    plan = ImportPlan(jobs=[job for job in jobs if ("job", changes.digest(job)) not in known])
    if home.remote.exists() and not home.has_life:
        found.leave("remote", *found.files, *found.skills, *found.tables)
        return plan

    def fate(sort: str, name: str, offered: str, stock: bool = False) -> changes.Fate:
        return changes.fate(offered, here(home, sort, name), known.get((sort, name)), stock)

    for path, text in [(found.scrub(path), found.scrub(text)) for path, text in found.files.items()]:
        now, offered = here(home, "file", path) or "", _of_text(text)
        match fate("file", path, offered, path in PERSONA_FILES and now == _of_text(files.default(path))):
            case "add":
                plan.files[path] = text
            case "replace":
                plan.files[path], plan.replaced[path] = text, now
            case "clash" if path in PERSONA_FILES and now != UNREADABLE:
                if fate("file", aside(found, path), offered) in ("add", "replace"):
                    plan.clashes[path], plan.replaced[path] = text, now
            case "clash":
                found.leave("there", path)
    for name, skill in found.skills.items():
        skill = {path: (_scrubbed(found, data), mode) for path, (data, mode) in skill.items()}
        if (outcome := fate("skill", name, _of_skill({path: data for path, (data, _) in skill.items()}))) == "add":
            plan.skills[name] = skill
        elif outcome != "skip":
            found.leave("there", f"skills/{name}")
    secrets = Secrets(home)

    def is_taken(key: str, value: str) -> bool:
        """A source may name any variable and any address, so it gets no secret of this home that it did not have."""
        if not value:
            return secrets.is_filed(key) or key in (PASSPHRASE, PASSWORD)
        return (secrets.get(key) or plan.secrets.get(key, value)) != value

    for name, (keys, values) in found.tables.items():
        outcome = fate("config", name, offered := changes.digest(keys))
        taken = [key for key, value in values.items() if is_taken(key, value)]
        if outcome in ("clash", "replace") or (taken and outcome == "add"):
            found.leave("there", f"{name} ({taken[0]})" if outcome == "add" else name)
            continue
        try:
            if outcome == "add":
                _config_with(home, plan.tables | {name: keys})
                plan.tables[name] = keys
        except SamestreamError as error:
            found.leave("refused", f"{name} ({error})")
            continue
        if outcome == "add" or here(home, "config", name) == offered:
            plan.secrets |= {key: value for key, value in values.items() if value and not secrets.get(key)}
    return plan


def aside(found: Findings, path: str) -> str:
    """The note for a persona file that is not to replace the owner's."""
    return f"silt/{found.source}/{path}"


def place(home: Home, connection: Connection, plan: ImportPlan) -> Iterator[Made]:
    """A file is replaced through the resident, so that the version before is surely on the ledger."""
    for name, value in plan.secrets.items():
        Secrets(home).keep(name, value)
        yield Made("secret", name, changes.check_of(value))
    for path, text in plan.files.items():
        if (now := here(home, "file", path)) != plan.replaced.get(path):
            raise ConflictError("request.conflict", path=path)
        if now:
            base = connection.call("GET", f"/v1/memory/note?name={quote(path)}", NoteInfo).seq
            connection.call("POST", "/v1/memory/note", NoteInfo, NoteEditRequest(path=path, text=text, base=base))
        else:
            files.write(home, path, text)
        yield Made("file", path, _of_text(text), bool(now))
    for name, skill in plan.skills.items():
        with explained(home.skills / name), tempfile.TemporaryDirectory(dir=home.skills, prefix=".") as draft:
            for path, (data, mode) in skill.items():
                (file := Path(draft, name, path)).parent.mkdir(parents=True, exist_ok=True)
                file.write_bytes(data)
                file.chmod(0o700 if mode & 0o100 else 0o600)
            Path(draft, name).rename(home.skills / name)
        yield Made("skill", name, here(home, "skill", name) or "")
    if plan.tables:
        with explained(home.config):
            disk.save(home.config, _config_with(home, plan.tables))
        yield from (Made("config", name, changes.digest(keys)) for name, keys in plan.tables.items())


def take_out(home: Home, connection: Connection, made: Sequence[Made]) -> None:
    """All that is still as it came, and that the rest of the config does not need."""
    for each in sorted(made, key=lambda each: each.sort == "secret"):
        if here(home, each.sort, each.name) != each.digest:
            continue
        with explained(home.path):
            match each.sort:
                case "file" if each.replaced:
                    connection.call("POST", "/v1/memory/undo", NoteVersion, NameRequest(each.name))
                case "file":
                    files.write(home, each.name, None)
                    for parent in Path(each.name).parents[:-2]:
                        with suppress(OSError):
                            (home.path / parent).rmdir()
                case "skill":
                    shutil.rmtree(home.skills / each.name)
                case "config":
                    with suppress(SamestreamError):
                        disk.save(home.config, _config_without(home, each.name))
                case "secret" if each.name not in parse_config(read_text(home.config) or "", home.config).key_names:
                    del (filed := tomlkit.parse(read_text(home.secrets) or ""))[each.name]
                    disk.write(home.secrets, tomlkit.dumps(filed))


def here(home: Home, sort: str, name: str) -> str | None:
    """The digest of a thing as it now is in the home. Names come from the ledger too, so they are checked."""
    try:
        match sort:
            case "file" if name in PERSONA_FILES or notes.is_note(name):
                text = files.read(home, name)
                return UNREADABLE if files.is_linked(home, name) else None if text is None else _of_text(text)
            case "skill" if re.fullmatch(r"[^./][^/]*", name) and os.path.lexists(root := home.skills / name):
                paths = [path for path in root.rglob("*") if path.is_file() and "__pycache__" not in path.parts]
                return _of_skill({str(path.relative_to(root)): path.read_bytes() for path in paths})
            case "config":
                *section, key = name.split(".")
                keys = dig(tomllib.loads(read_text(home.config) or ""), *section).get(key)
                return None if keys is None else changes.digest(keys)
            case "secret" if value := tomllib.loads(read_text(home.secrets) or "").get(name):
                return changes.check_of(value)
    except (SamestreamError, OSError, ValueError):
        return UNREADABLE
    return None


def _config_with(home: Home, tables: Mapping[str, Mapping[str, object]]) -> str:
    """They go at the end, where they part no comment or key from its table. An invalid result is an error."""
    text = read_text(home.config) or ""
    for name, keys in tables.items():
        section, _, key = name.partition(".")
        text = (text.removesuffix("\n") + "\n\n") * bool(text) + tomlkit.dumps({section: {key: keys}})
    parse_config(text, home.config)
    return text


def _config_without(home: Home, name: str) -> str:
    """Comments stay: those that end a table are most often about the next."""
    table = rf"(?m)(^\n)?^\[{re.escape(name)}(\.env)?\].*\n?((?:(?!\n?[ \t]*\[).*\n?)*)"
    text = re.sub(table, lambda match: re.sub(r"(?m)^[ \t]*[^#\s].*\n?", "", match[3]), read_text(home.config) or "")
    parse_config(text, home.config)
    return text


def _scrubbed(found: Findings, data: bytes) -> bytes:
    return found.scrub(data.decode(errors="surrogateescape")).encode(errors="surrogateescape")


def _of_text(text: str) -> str:
    return changes.digest(versions.tidy(text).encode())


def _of_skill(contents: Mapping[str, bytes]) -> str:
    return changes.digest({encodable(path): changes.digest(data) for path, data in contents.items()})
