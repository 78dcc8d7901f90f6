"""This module reads a Hermes home: its settings, jobs, memories and skills. `hermes_history` reads its messages."""

import re
from pathlib import Path

import yaml

from samestream.core.text import JsonObject
from samestream.home.channel_config import CHANNELS
from samestream.importers import source_files
from samestream.importers.findings import Findings
from samestream.importers.foreign_settings.channels import add_channel
from samestream.importers.foreign_settings.env_file import read_env_file
from samestream.importers.foreign_settings.jobs import add_job
from samestream.importers.foreign_settings.mcp_servers import add_mcp_servers
from samestream.importers.foreign_settings.models import add_model
from samestream.importers.parsed_values import dig
from samestream.importers.readers import notes_and_skills
from samestream.importers.readers.hermes_history import read_history

# The owner is told of the config's other sections.
IMPORTED_SECTIONS = {
    "model",
    "providers",
    "custom_providers",
    "fallback_providers",
    "fallback_model",
    "mcp_servers",
    "platforms",
}
# Hermes keeps a chat app's settings in variables such as TELEGRAM_BOT_TOKEN. These are the ends of their names.
CHANNEL_VARIABLE_SUFFIXES = {
    "botToken": "BOT_TOKEN",
    "appToken": "APP_TOKEN",
    "appId": "APP_ID",
    "appSecret": "APP_SECRET",
    "domain": "DOMAIN",
}
ALLOWED_USERS_VARIABLE = re.compile(r"(?P<channel>[A-Z]+)_(?P<setting>ALLOWED_USERS|ALLOW_ALL_USERS)")
# This says where each file of memories goes in this home.
MEMORY_FILES = {"USER.md": "user.md", "MEMORY.md": "silt/hermes/MEMORY.md"}
MEMORY_SEPARATOR = re.compile(r"(?m)^§[ \t]*$")


def recognises(root: Path) -> bool:
    return source_files.has_any(root, "state.db", "memories/[MU]*.md")


def read(findings: Findings, root: Path) -> None:
    """Read the home. Its settings come first, because they show what is secret and who the owner is."""
    config = _read_config(findings, root)
    for model_settings in _chosen_models(config):
        _read_model(findings, config, model_settings)
    _read_allowed_accounts(findings, root)
    _read_channels(findings, config)
    add_mcp_servers(findings, dig(config, "mcp_servers"))
    _read_jobs(findings, root, time_zone=config.get("timezone"))
    notes_and_skills.add_file(findings, "soul.md", notes_and_skills.read_text(findings, root / "SOUL.md"))
    _read_memories(findings, root)
    _read_skills(findings, root)
    profiles = [f"profiles/{profile.name}" for profile in root.glob("profiles/*/")]
    findings.leave_out("agents", *profiles)
    findings.messages = read_history(findings, root / "state.db")


def _read_config(findings: Findings, root: Path) -> JsonObject:
    """Return the config, after gathering the home's variables and secrets."""
    read_env_file(findings, root / ".env")
    config = source_files.read_settings(root / "config.yaml", yaml.safe_load)
    findings.note_secrets_in(config)
    findings.note_secrets_in(source_files.read_settings(root / "auth.json"))
    # A key in upper case is a variable. The same one in .env outranks it.
    variables = {key: str(value) for key, value in config.items() if str(key).isupper()}
    findings.env = variables | findings.env
    other_keys = map(str, config.keys() - IMPORTED_SECTIONS)
    other_sections = sorted(key for key in other_keys if key[:1].islower())
    findings.leave_out("settings", *other_sections)
    return config


def _chosen_models(config: JsonObject) -> list[JsonObject]:
    """Return the settings of the main model, which may be just a name, and then those of its fallbacks."""
    main = config.get("model") or {}
    if isinstance(main, str):
        main = {"default": main}
    fallbacks = config.get("fallback_providers") or config.get("fallback_model") or []
    if isinstance(fallbacks, dict):
        fallbacks = [fallbacks]
    return [main, *fallbacks]


def _read_model(findings: Findings, config: JsonObject, model_settings: JsonObject) -> None:
    """Add one model. What its own settings leave empty comes from those of its provider."""
    provider = str(model_settings.get("provider") or "auto").removeprefix("custom:")
    custom_providers = {str(custom.get("name")).lower(): custom for custom in config.get("custom_providers") or []}
    providers = custom_providers | dig(config, "providers")
    own_settings = {name: value for name, value in model_settings.items() if value}
    settings = dig(providers, provider) | own_settings

    url = settings.get("base_url") or settings.get("api")
    key = settings.get("api_key")
    if not key and settings.get("key_env"):
        key = "${" + str(settings["key_env"]) + "}"
    if provider == "auto":
        provider = "custom" if url and "openrouter.ai" not in url else "openrouter"
    model = settings.get("default") or settings.get("model")
    if model:
        api = settings.get("api_mode")
        add_model(findings, provider, str(model), url=url, key=key, api=api, window=settings.get("context_length"))


def _read_allowed_accounts(findings: Findings, root: Path) -> None:
    """Record who was let in, by pairing or by a variable."""
    for path in [*root.glob("pairing/*-approved.json"), *root.glob("platforms/pairing/*-approved.json")]:
        channel, _, _ = path.name.partition("-")
        findings.allow_accounts(channel, list(source_files.read_settings(path)))
    for variable, value in findings.env.items():
        match = ALLOWED_USERS_VARIABLE.fullmatch(variable)
        if not match:
            continue
        accounts = value
        if match["setting"] == "ALLOW_ALL_USERS":
            accounts = "*" if value.lower() == "true" else ""
        findings.allow_accounts(match["channel"].lower(), accounts)


def _read_channels(findings: Findings, config: JsonObject) -> None:
    """Add the chat apps. One may be set up by variables alone, so every app that Samestream has is looked for."""
    names = {*CHANNELS, *findings.allowed_accounts, *dig(config, "platforms")}
    names.discard("gateway")  # GATEWAY_ALLOWED_USERS is for all the apps together.
    for name in sorted(names):
        from_variables = {
            key: findings.env.get(f"{name.upper()}_{suffix}") for key, suffix in CHANNEL_VARIABLE_SUFFIXES.items()
        }
        platform = dig(config, "platforms", name)
        address = {"apiRoot": dig(platform, "extra", "base_url")}
        add_channel(findings, name, from_variables | platform | address)


def _read_jobs(findings: Findings, root: Path, time_zone: object) -> None:
    for job in source_files.read_settings(root / "cron/jobs.json").get("jobs", []):
        with source_files.skip_if_unreadable(findings, job.get("name")):
            if job.get("script"):
                findings.leave_out("scripts", job.get("name"))
            else:
                add_job(findings, job["prompt"], job["schedule"] | {"tz": time_zone})


def _read_memories(findings: Findings, root: Path) -> None:
    """Turn each file of memories into a Markdown list."""
    for name, destination in MEMORY_FILES.items():
        text = notes_and_skills.read_text(findings, root / "memories" / name)
        memories = [memory.strip() for memory in MEMORY_SEPARATOR.split(text)]
        items = ["- " + memory.replace("\n", "\n  ") for memory in memories if memory]
        notes_and_skills.add_file(findings, destination, "\n".join(items))


def _read_skills(findings: Findings, root: Path) -> None:
    """Add the owner's skills. A manifest names those that came with Hermes, each before a colon."""
    manifest = notes_and_skills.read_text(findings, root / "skills/.bundled_manifest")
    bundled = frozenset(line.partition(":")[0] for line in manifest.splitlines())
    notes_and_skills.read_skills(findings, root / "skills", bundled)
