"""This module translates the MCP servers in another program's settings into `[mcp.NAME]` tables."""

import re

from samestream.core.imports.second_import import digest
from samestream.core.text import JsonObject
from samestream.home.hosts_and_ports import is_service_url
from samestream.home.secrets import looks_secret
from samestream.importers.findings import SECRET_NAME, ConfigTable, Findings
from samestream.importers.foreign_settings.secrets import resolve_secret
from samestream.importers.parsed_values import dig
from samestream.importers.source_files import skip_if_unreadable

VALID_NAME = r"[A-Za-z0-9_-]{1,40}"


# A name that is not valid is rebuilt from this much of its start, and this much of its digest.
NAME_START_CHARS = 30


NAME_DIGEST_CHARS = 6


def add_mcp_servers(findings: Findings, servers: JsonObject) -> None:
    """Add a table for each server, or record why it is left out."""
    for name, settings in servers.items():
        with skip_if_unreadable(findings, name):
            _add_server(findings, _valid_name(str(name)), settings)


def _valid_name(name: str) -> str:
    """Return a name that the config accepts. The digest keeps two servers from ending up with the same one."""
    if re.fullmatch(VALID_NAME, name):
        return name
    words = re.findall(r"[A-Za-z0-9_]+", name[:NAME_START_CHARS])
    return "-".join([*words, digest(name)[:NAME_DIGEST_CHARS]])


def _add_server(findings: Findings, name: str, settings: JsonObject) -> None:
    """Add a table for one server, if it can run here just as it did there."""
    command = _command_of(settings)
    url = settings.get("url") or ""
    headers = {key.lower(): str(value) for key, value in dig(settings, "headers").items()}
    bearer = re.fullmatch(r"Bearer (.+)", headers.get("authorization", ""))
    if bearer:
        del headers["authorization"]  # This is the only header that the config can express.
    # The secrets of a server that is left out must be redacted from the history too, so they are noted first.
    command_and_url = " ".join([*command, url])
    has_inline_secret = findings.note_inline_secrets(command_and_url)

    if settings.get("enabled") is False or settings.get("disabled"):
        findings.leave_out("off", name)
    elif headers or _needs_unsupported_feature(settings):
        findings.leave_out("servers", name)
    elif _limits_tools(settings):
        findings.leave_out("filtered", name)
    elif has_inline_secret or "${" in command_and_url:
        findings.leave_out("inline", name)
    else:
        table = ConfigTable(keys={"command": command} if command else {"url": url}, secrets={})
        if bearer:
            _add_token(findings, table, name, bearer[1])
        _add_environment(findings, table, dig(settings, "env"))
        findings.tables[f"mcp.{name}"] = table


def _command_of(settings: JsonObject) -> list[str]:
    arguments = settings.get("args") or ()
    words = [settings.get("command"), *arguments]
    return [str(word) for word in words if word not in (None, "")]


def _needs_unsupported_feature(settings: JsonObject) -> bool:
    """Tell whether the server needs the SSE transport, a sign-in or a working folder."""
    uses_sse = "sse" in (settings.get("type"), settings.get("transport"))
    return bool(uses_sse or settings.get("auth") or settings.get("cwd"))


def _limits_tools(settings: JsonObject) -> bool:
    """Tell whether only some of the server's tools were allowed. Here, all of them would be."""
    filters = dig(settings, "toolFilter") | dig(settings, "tools")
    if "include" in filters or filters.get("exclude"):
        return True
    return "*" not in settings.get("enabledTools", "*")


def _add_token(findings: Findings, table: ConfigTable, server_name: str, token: str) -> None:
    secret = resolve_secret(findings, token, f"{server_name}_MCP_TOKEN")
    table.keys["token_env"] = secret.variable if secret else ""
    if secret:
        table.secrets[secret.variable] = secret.value


def _add_environment(findings: Findings, table: ConfigTable, environment: JsonObject) -> None:
    """Put each of the server's variables into the table, or among its secrets if it may be one."""
    for variable, setting in environment.items():
        value = str(setting)
        if _may_be_secret(findings, variable, value):
            table.keys.setdefault("secrets", []).append(variable)
            secret = resolve_secret(findings, value, variable)
            table.secrets[variable] = secret.value if secret else ""
        else:
            table.keys.setdefault("env", {})[variable] = value


def _may_be_secret(findings: Findings, variable: str, value: str) -> bool:
    """Tell whether a variable must stay out of config.toml. Secrets within its value are noted on the way."""
    if looks_secret(value) and not value.startswith(("/", "~")) and not is_service_url(value):
        return True
    if SECRET_NAME.search(variable):
        return True
    return findings.note_inline_secrets(value) or "${" in value
