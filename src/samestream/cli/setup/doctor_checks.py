"""This module holds the checks of `samestream doctor`.

A check returns a line that says what is well, or raises an error that says what is wrong and what to do about it.
No check starts a resident here, or asks a model to speak.
"""

import asyncio
import shutil
import stat
from collections.abc import Callable
from functools import partial
from typing import TypeAlias

from samestream.channels.adapter_loader import fetch_bot_name
from samestream.channels.channel_error import ChannelError
from samestream.cli.setup.model_calls import call_model
from samestream.client.connection import Connection
from samestream.core.api.status import Status
from samestream.core.memory.persona_files import PERSONA_FILES
from samestream.custody import backup_health
from samestream.errors import HistoryBehindError, LedgerDamagedError, SamestreamError, StandbyError, relayed_error
from samestream.home.config import Config
from samestream.home.config_file import load_config
from samestream.home.contract_files import load_contract
from samestream.home.disk import LOW_DISK_BYTES, explain_file_errors
from samestream.home.folder import Home
from samestream.home.secrets import PASSPHRASE_VARIABLE, Secrets
from samestream.i18n import tell, tell_cause
from samestream.ledger.spare import Spare
from samestream.memory import files
from samestream.models import probe
from samestream.models.embedded.model import EmbeddedModel
from samestream.models.model import Model
from samestream.models.model_error import ModelError
from samestream.models.pool import ModelPool
from samestream.resident import offline_views
from samestream.resident.telemetry import switch
from samestream.work.browser import programs
from samestream.work.sandbox import runner as sandbox

Check: TypeAlias = Callable[[], str | backup_health.Verdict]

ACCESS_BY_OTHERS = stat.S_IRWXG | stat.S_IRWXO


def list_checks(home: Home) -> list[Check]:
    """Return the checks that suit this home, in the order in which they are shown."""
    checks: list[Check] = [partial(_check_home, home)]
    if home.remote_addresses.exists():
        checks.append(partial(_check_remote_persona, home))
        return checks

    config = _load_config_if_valid(home)
    # If the config is broken, a single model check runs, and reports that.
    model_names = list(config.active_models) if config else [""]
    checks += [partial(_check_model, home, name) for name in model_names]
    checks.append(partial(_check_default_contract, home, config))
    checks.append(_check_sandbox)
    if config:
        checks.append(partial(_check_browser, config))
        checks += [partial(_check_chat_app, home, config, name) for name in config.channels.configured]
        if config.telemetry:
            checks.append(partial(_check_telemetry, home, config))
    if home.path.is_dir():
        checks += [partial(_check_persona_file, home, name) for name in PERSONA_FILES]
    checks.append(partial(_check_ledger, home))
    if home.has_key:
        checks.append(partial(_check_spare, home))
        if config:
            checks.append(partial(_check_backups, home, config))
    checks.append(partial(_check_resident, home))
    return checks


def _load_config_if_valid(home: Home) -> Config | None:
    try:
        return load_config(home.config)
    except SamestreamError:
        # The check of the config reports this error.
        return None


def _check_home(home: Home) -> str:
    """Check that other users cannot reach the home or its secrets, and that its disk has room."""
    if not home.path.exists():
        return tell("doctor.no_home", path=home.path)
    with explain_file_errors(home.path):
        for path, right_mode in ((home.path, "700"), (home.secrets, "600")):
            if path.exists() and path.stat().st_mode & ACCESS_BY_OTHERS:
                raise SamestreamError("doctor.open_to_others", path=path, mode=right_mode)
        free_bytes = shutil.disk_usage(home.path).free
    if free_bytes < LOW_DISK_BYTES:
        free_megabytes = free_bytes / 1e6
        raise SamestreamError("doctor.little_room", path=home.path, free=free_megabytes)
    free_gigabytes = free_bytes / 1e9
    return tell("doctor.home", path=home.path, free=free_gigabytes)


def _check_remote_persona(home: Home) -> str:
    with Connection(home) as connection:
        return tell("doctor.remote", persona=connection.receipt.persona_id, node=connection.receipt.node)


def _check_model(home: Home, name: str) -> str:
    """Check that the config is valid, and that the model with this name in it can be had."""
    config = load_config(home.config)
    model = ModelPool(config, home, Secrets(home, config.secret_names))[name]
    if isinstance(model, EmbeddedModel):
        return _check_embedded_model(model)
    return _check_served_model(model)


def _check_embedded_model(model: EmbeddedModel) -> str:
    """Check that the runtime can be loaded, and say whether the model has been downloaded."""
    from samestream.models.embedded import worker

    worker.import_runtime()
    downloaded = worker.find_local_model(worker.list_candidates(model.configured_name))
    if not downloaded:
        return tell("doctor.embedded_later")
    return tell("doctor.embedded", model=downloaded.name)


def _check_served_model(model: Model) -> str:
    """Ask the server for its list of models, and compare that with the config."""
    try:
        window_by_model = call_model(model, _list_models)
    except ModelError as error:
        cause = tell_cause(error.cause, error.detail)
        remedy = tell(f"fix.{error.cause}")
        raise relayed_error(error.cause, f"{cause} {remedy}") from error

    name = model.target.model
    is_ollama = model.config.kind == "ollama"
    # Ollama takes a name without a tag to mean its latest.
    is_pulled = name in window_by_model or f"{name}:latest" in window_by_model
    if is_ollama and window_by_model and not is_pulled:
        raise SamestreamError("doctor.not_pulled", model=name)

    real_window = window_by_model.get(name)
    if real_window and real_window < model.target.window:
        raise SamestreamError("doctor.window", real=real_window, window=model.target.window)
    if model.config.is_ollama_v1:
        raise SamestreamError("doctor.ollama_v1")

    if name in window_by_model or is_ollama:
        return tell("doctor.model", model=name, url=model.endpoint.url)
    return tell("doctor.unlisted", model=name, url=model.endpoint.url)


async def _list_models(model: Model) -> dict[str, int | None]:
    """Return the server's models with their windows. A server that keeps no list has none."""
    await model.prepare(lambda _: None)
    try:
        return await probe.list_models(model)
    except ModelError as error:
        if error.cause == "not_found":
            return {}
        raise


def _check_default_contract(home: Home, config: Config | None) -> str:
    if not config:
        return tell("doctor.no_contract")
    contract = load_contract(config.trust.default, home.path)
    return tell("doctor.contract", scope=contract.scope)


def _check_sandbox() -> str:
    return sandbox.describe_state()


def _check_browser(config: Config) -> str:
    """Start Chromium once. The browser is an extra, so it is a fault only if what is there does not work."""
    try:
        program = programs.find_program(config)
    except SamestreamError as error:
        if error.code == "request.browser_bad_program":
            raise
        return str(error)
    from samestream.work.browser import chromium

    async def start() -> str:
        async with chromium.headless(program) as (browser, has_sandbox):
            return tell(
                "browser.ready" if has_sandbox else "browser.no_sandbox", program=program, version=browser.version
            )

    return asyncio.run(start())


def _check_chat_app(home: Home, config: Config, name: str) -> str:
    """Check that the app accepts the bot's tokens, and if a resident is running, that it is connected and paired."""
    try:
        bot = asyncio.run(fetch_bot_name(name, config.channels.configured[name], Secrets(home).get))
    except ChannelError as error:
        raise SamestreamError("doctor.channel_down", channel=name, why=error.phrase) from None
    if not home.is_running():
        return tell("doctor.channel_asleep", channel=name, bot=bot)

    for channel in _fetch_status(home).channels:
        if channel.name != name:
            continue
        if channel.problem:
            raise SamestreamError("doctor.channel_down", channel=name, why=channel.problem)
        if not channel.paired:
            raise SamestreamError("doctor.channel_down", channel=name, why=tell("channel.unpaired", channel=name))
    return tell("doctor.channel", channel=name, bot=bot)


def _check_telemetry(home: Home, config: Config) -> str:
    """Check that the library and the token for traces are there. The collector is not called."""
    collector = switch.configured_collector(config, Secrets(home))
    url = collector.base_url if collector else None
    return tell("telemetry.on", url=url)


def _check_persona_file(home: Home, name: str) -> str:
    text = files.read(home, name)
    return tell("doctor.no_file" if text is None else "doctor.file", name=name)


def _check_ledger(home: Home) -> str:
    entry_count, seal_count = offline_views.verify(home)
    return tell("doctor.ledger", entries=entry_count, seals=seal_count)


def _check_spare(home: Home) -> str | backup_health.Verdict:
    try:
        return backup_health.check_spare(home)
    except (LedgerDamagedError, HistoryBehindError):
        # The check of the ledger has reported that already, and what matters now is how far this copy goes.
        return tell("spare.upto", seq=Spare(home).head().seq)


def _check_backups(home: Home, config: Config) -> backup_health.Verdict:
    return backup_health.check_backups(home, config.backup, Secrets(home).get(PASSPHRASE_VARIABLE))


def _check_resident(home: Home) -> str:
    """Check that the resident passes the handshake, and that nothing keeps it from writing."""
    if not home.is_running():
        return _check_stopped_resident(home)
    try:
        status = _fetch_status(home)
    except StandbyError as error:
        # A standby turns callers away, and nothing is wrong with that.
        return str(error)
    if status.problem:
        raise relayed_error("resident.paused", status.problem)
    return tell("doctor.resident", pid=status.pid, state=status.state, waiting=len(status.waiting))


def _check_stopped_resident(home: Home) -> str:
    """Check that a resident which was started here would be the persona, rather than a read-only copy."""
    try:
        problem = offline_views.status(home).problem
    except SamestreamError:
        # The check of the ledger has reported that already.
        problem = None
    if problem:
        raise relayed_error("resident.paused", problem)
    return tell("doctor.asleep")


def _fetch_status(home: Home) -> Status:
    with Connection(home, start=False) as connection:
        return connection.call("GET", "/v1/status", Status)
