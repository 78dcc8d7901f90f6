"""Checks, each with what to do about it. They start no resident and ask no model to speak."""

import asyncio
import shutil
import stat
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from samestream.channels.adapter import ChannelError, bot_name
from samestream.cli.setup.models import using
from samestream.cli.terminal.output import inert, paint
from samestream.client.connection import Connection
from samestream.core import limits
from samestream.core.api.status import Status
from samestream.core.memory.persona_files import PERSONA_FILES
from samestream.errors import SamestreamError, StandbyError, relayed
from samestream.home.config_file import load_config
from samestream.home.contract_files import load_contract
from samestream.home.disk import explained
from samestream.home.folder import Home
from samestream.home.secrets import Secrets
from samestream.i18n import tell, tell_cause
from samestream.memory import files
from samestream.models import probe
from samestream.models.embedded.model import EmbeddedModel
from samestream.models.model import Model
from samestream.models.pool import ModelPool
from samestream.models.wire import ModelError
from samestream.resident import offline_views
from samestream.resident.telemetry import switch
from samestream.work import sandbox


def examine(home: Home) -> bool:
    files = [partial(_persona_file, name) for name in PERSONA_FILES if home.path.is_dir()]
    checks: list[Callable[[Home], str]] = (
        [_home, _remote]
        if home.remote.exists()
        else [
            _home,
            *_models(home),
            _contract,
            _sandbox,
            *_channels(home),
            *_traces(home),
            *files,
            _ledger,
            _resident,
        ]
    )
    healthy = True
    for check in checks:
        try:
            print(paint("✓", "green"), inert(check(home)))
        except SamestreamError as error:
            print(paint("✗", "red"), inert(str(error)))
            healthy = False
    return healthy


def _home(home: Home) -> str:
    if not home.path.exists():
        return tell("doctor.no_home", path=home.path)
    with explained(home.path):
        for path, mode in ((home.path, "700"), (home.secrets, "600")):
            if path.exists() and path.stat().st_mode & (stat.S_IRWXG | stat.S_IRWXO):
                raise SamestreamError("doctor.open_to_others", path=path, mode=mode)
        free = shutil.disk_usage(home.path).free
    if free < limits.LOW_DISK:
        raise SamestreamError("doctor.little_room", path=home.path, free=free / 1e6)
    return tell("doctor.home", path=home.path, free=free / 1e9)


def _models(home: Home) -> list[Callable[[Home], str]]:
    try:
        return [partial(_model, role) for role in load_config(home.config).offered]
    except SamestreamError:
        return [partial(_model, "")]  # which says what is wrong


def _channels(home: Home) -> list[Callable[[Home], str]]:
    try:
        return [partial(_channel, name) for name in load_config(home.config).channels.configured]
    except SamestreamError:
        return []


def _traces(home: Home) -> list[Callable[[Home], str]]:
    def check(home: Home) -> str:
        to = switch.configured_collector(config, Secrets(home))
        return tell("telemetry.on", url=to and to[0])

    try:
        return [check] if (config := load_config(home.config)).telemetry else []
    except SamestreamError:
        return []


def _channel(name: str, home: Home) -> str:
    config = load_config(home.config).channels.configured[name]
    try:
        bot = asyncio.run(bot_name(name, config, Secrets(home).get))
    except ChannelError as trouble:
        raise SamestreamError("doctor.channel_down", channel=name, why=trouble.words) from None
    if not home.is_running():
        return tell("doctor.channel_asleep", channel=name, bot=bot)
    with Connection(home, start=False) as connection:
        for each in connection.call("GET", "/v1/status", Status).channels:
            if each.name == name and (
                why := each.problem or (not each.paired and tell("channel.unpaired", channel=name))
            ):
                raise SamestreamError("doctor.channel_down", channel=name, why=why)
    return tell("doctor.channel", channel=name, bot=bot)


def _contract(home: Home) -> str:
    try:
        default = load_config(home.config).trust.default
    except SamestreamError:
        return tell("doctor.no_contract")
    return tell("doctor.contract", scope=load_contract(default, home.path).scope)


def _sandbox(_: Home) -> str:
    return tell("doctor.sandbox" if sandbox.works() else "doctor.no_sandbox")


def _model(role: str, home: Home) -> str:
    config = load_config(home.config)
    model = ModelPool(config, home, Secrets(home, config.key_names))[role]
    wanted = model.config
    if isinstance(model, EmbeddedModel):
        return _embedded(model)
    try:
        offered = using(model, _offered)
    except ModelError as error:
        raise relayed(error.cause, f"{tell_cause(error.cause, error.detail)} {tell(f'fix.{error.cause}')}") from error
    name, window = model.target.model, model.target.window
    if offered and wanted.kind == "ollama" and not {name, f"{name}:latest"} & offered.keys():
        raise SamestreamError("doctor.not_pulled", model=name)
    if (real := offered.get(name)) and real < window:
        raise SamestreamError("doctor.window", real=real, window=window)
    if wanted.is_ollama_v1:
        raise SamestreamError("doctor.ollama_v1")
    code = "doctor.model" if name in offered or wanted.kind == "ollama" else "doctor.unlisted"
    return tell(code, model=name, url=model.endpoint.url)


async def _offered(model: Model) -> dict[str, int | None]:
    await model.prepare(lambda _: None)
    try:
        return await probe.listed(model)
    except ModelError as error:
        if error.cause == "not_found":
            return {}
        raise


def _embedded(model: EmbeddedModel) -> str:
    from samestream.models.embedded import worker

    worker.runtime()
    found = worker.at_hand(worker.candidates(model.named))
    return tell("doctor.embedded", model=found[0]) if found else tell("doctor.embedded_later")


def _persona_file(name: str, home: Home) -> str:
    text = files.read(home, name)
    return tell("doctor.no_file" if text is None else "doctor.file", name=name)


def _ledger(home: Home) -> str:
    entries, seals = offline_views.verify(home)
    return tell("doctor.ledger", entries=entries, seals=seals)


def _remote(home: Home) -> str:
    with Connection(home) as connection:
        return tell("doctor.remote", persona=connection.receipt.persona_id, node=connection.receipt.node)


def _resident(home: Home) -> str:
    if not home.is_running():
        told = None
        with suppress(SamestreamError):  # the check of the ledger has said it
            told = offline_views.status(home).problem
        if told:
            raise relayed("resident.paused", told)
        return tell("doctor.asleep")
    try:
        with Connection(home, start=False) as connection:
            status = connection.call("GET", "/v1/status", Status)
    except StandbyError as error:
        return str(error)
    if status.problem:
        raise relayed("resident.paused", status.problem)
    return tell("doctor.resident", pid=status.pid, state=status.state, waiting=len(status.waiting))
