"""This module translates a chat app in another program's settings into a `[channels.NAME]` table."""

import re

from msgspec.structs import asdict

from samestream.core.text import JsonObject
from samestream.home.channel_config import CHANNELS, LARK_URL
from samestream.importers.findings import ConfigTable, Findings
from samestream.importers.foreign_settings.secrets import NamedSecret, resolve_secret


def add_channel(findings: Findings, name: str, settings: JsonObject) -> None:
    """Add a table for a chat app, or record why it is left out. `settings` has its keys in OpenClaw's spelling.

    Record the app's allowed accounts first, since its owner is taken from them.
    """
    if name not in CHANNELS:
        if settings.get("enabled", True):
            findings.leave_out("channels", name)
        return
    credentials = {
        "token_env": settings.get("botToken") or settings.get("token") or settings.get("appSecret"),
        "app_token_env": settings.get("appToken"),
        "app_id_env": settings.get("appId"),
    }
    if not credentials["token_env"]:
        if settings.get("enabled"):  # An app with no token that is not switched on was never set up.
            findings.leave_out("keyless", name)
        return
    if settings.get("enabled") is False:
        findings.leave_out("off", name)
        return

    table = _credentials_table(findings, name, credentials)
    url = LARK_URL if settings.get("domain") == "lark" else settings.get("apiRoot")
    if url:
        if findings.note_inline_secrets(str(url)):
            findings.leave_out("inline", name)
            return
        table.keys["base_url"] = str(url).removesuffix("/bot")
    for account in findings.allowed_accounts[name]:
        if findings.is_owner(name, account) and re.fullmatch(CHANNELS[name].app.id_pattern, account):
            table.keys["owner"] = int(account) if account.isdecimal() else account
    findings.tables[f"channels.{name}"] = table


def _credentials_table(findings: Findings, name: str, credentials: JsonObject) -> ConfigTable:
    """Begin the app's table with a variable for each credential that this app uses."""
    table = ConfigTable(keys={}, secrets={})
    defaults = asdict(CHANNELS[name]())
    for key, default_variable in defaults.items():
        if key not in credentials:
            continue
        secret = resolve_secret(findings, credentials[key], default_variable) or NamedSecret(default_variable, "")
        table.keys[key] = secret.variable or default_variable
        table.secrets[secret.variable] = secret.value
    return table
