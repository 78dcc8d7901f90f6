"""Choosing a model. Nothing is sent before the owner has chosen, and nothing is saved before it has answered."""

import asyncio
import os
from collections.abc import Awaitable, Callable
from typing import TypeVar

import click
import msgspec
import tomlkit
from msgspec.structs import replace

from samestream import i18n
from samestream.cli.imports import import_steps
from samestream.cli.setup.questions import address, ask, pick
from samestream.cli.terminal.markdown import print_wrapped
from samestream.cli.terminal.output import inert
from samestream.cli.terminal.progress import reporter
from samestream.client import launch
from samestream.core.models.spend import SpendCaps
from samestream.home.addresses import is_loopback_url
from samestream.home.config import ModelConfig, Price
from samestream.home.config_edits import editing_config
from samestream.home.config_file import load_config
from samestream.home.folder import Home
from samestream.home.model_apis import APIS
from samestream.home.providers import OLLAMA, PROVIDERS, Provider
from samestream.home.secrets import Secrets
from samestream.i18n import tell, tell_cause
from samestream.models import probe
from samestream.models.embedded.model import EmbeddedModel
from samestream.models.model import Model
from samestream.models.wire import ModelError

T = TypeVar("T")

OTHER_KEY = "SAMESTREAM_API_KEY"
USUAL_CAP = 500  # requests a day


def set_up(home: Home) -> None:
    had = load_config(home.config).models
    home.prepare()
    import_steps.offer(home)
    secrets, brought = Secrets(home), next(iter(load_config(home.config).models.values()), None)
    usable = brought and not had and (not brought.api_key_env or secrets.get(brought.api_key_env))
    if brought and usable and not click.confirm(inert(tell("setup.imported", model=brought.model))):
        return _save(home, brought, _cap(home, brought))
    while True:
        try:
            model, said = _proved(_choose(home, secrets))
            break
        except ModelError as error:
            print_wrapped(tell_cause(error.cause, error.detail), "red", end="\n\n")
    name, key = model.config.api_key_env, model.key
    if name and key and key != secrets.get(name):
        secrets.keep(name, key)
    config = load_config(home.config)
    if config.spend.in_money and not model.config.is_local:  # which cannot be kept without a price
        prices = (float(ask(f"setup.price_{side}", r"[0-9]{1,6}(\.[0-9]+)?")) for side in ("input", "output"))
        model.config = replace(model.config, price=Price(next(prices), next(prices)))
    _save(home, model.config, _cap(home, model.config))
    print_wrapped(tell("setup.proved", model=model.target.model, said=said[:200]), "green")
    print_wrapped(f"{tell('setup.saved', path=home.config)} {tell('setup.apps')}", end="\n\n")
    if name:
        launch.stop(home)  # a running resident may have been started with another value in that variable


def _cap(home: Home, model: ModelConfig) -> int:
    uncapped = model.api_key_env and load_config(home.config).spend == SpendCaps()
    return int(ask("setup.cap", r"[0-9]{1,9}", str(USUAL_CAP))) if uncapped else 0


def _proved(model: Model) -> tuple[Model, str]:
    print_wrapped(tell("setup.proving"))
    try:
        with reporter() as report:
            return model, using(model, lambda model: probe.prove(model, report))
    except ModelError as error:
        if error.cause != "refused" or not model.target.tools or isinstance(model, EmbeddedModel):
            raise
        print_wrapped(f"{tell_cause(error.cause, error.detail)} {tell('setup.without_tools')}")
        return _proved(Model(replace(model.config, tools=False), model.key))


def _choose(home: Home, secrets: Secrets) -> Model:
    def label(preset: Provider) -> str:
        found = next(filter(secrets.get, preset.keys), None)
        return preset.name + ("  " + tell("setup.key_found", name=found) if found else "")

    options = [tell("setup.embedded"), tell("setup.ollama"), *map(label, PROVIDERS), tell("setup.other")]
    choice = pick(tell("setup.which"), options)
    if choice == 0:
        print_wrapped(tell("setup.small"))
        name = ask("setup.gguf", r".*")
        return EmbeddedModel(
            ModelConfig("embedded", model=os.path.abspath(name) if os.path.isfile(name) else name or None), home
        )
    preset = [OLLAMA, *PROVIDERS, None][choice - 1]
    config = _other() if preset is None else _ollama() if preset is OLLAMA else _provider(preset, secrets)
    key = _key(config, secrets, optional=preset is None)
    config = config if key else replace(config, api_key_env=None)
    return Model(_with_model(config, key, preset), key)


def _provider(preset: Provider, secrets: Secrets) -> ModelConfig:
    url = preset.url
    if preset.china_url:
        regions = [tell("setup.international"), tell("setup.china")]
        url = (preset.url, preset.china_url)[pick(tell("setup.region"), regions, i18n.language.get() == "zh")]
    print_wrapped(tell("setup.cloud", url=url))
    return ModelConfig(preset.api, url, api_key_env=next(filter(secrets.get, preset.keys), preset.keys[0]))


def _ollama() -> ModelConfig:
    return ModelConfig("ollama", address(OLLAMA.url))


def _other() -> ModelConfig:
    url = address("")
    apis_by_title = {traits.title: api for api, traits in APIS.items() if traits.title}
    titles = list(apis_by_title)
    chosen = titles[pick(tell("setup.api"), titles)]
    return ModelConfig(apis_by_title[chosen], url, api_key_env=OTHER_KEY)


def _key(config: ModelConfig, secrets: Secrets, optional: bool) -> str | None:
    """One from the environment is used as it is. A stored one is offered only to the provider that it is for."""
    if not (name := config.api_key_env):
        return None
    if os.environ.get(name, "").strip():
        print_wrapped(tell("setup.key_from", name=name))
        return secrets.get(name)
    stored = None if optional else secrets.get(name)
    question = "setup.key_optional" if optional else "setup.key_again" if stored else "setup.key"
    return ask(question, r"[!-~]*" if optional or stored else r"[!-~]+", hidden=True) or stored


def _with_model(config: ModelConfig, key: str | None, preset: Provider | None) -> ModelConfig:
    try:
        windows = using(Model(config, key), probe.listed)
    except ModelError as error:
        if error.cause not in ("not_found", "garbled", "refused"):  # some providers keep no list
            raise
        windows = {}
    if preset is OLLAMA and not windows:
        raise ModelError("not_found", tell("setup.ollama_empty"))
    if windows:
        print_wrapped(", ".join(list(windows)[:12]) + ", …" * (len(windows) > 12))
    suggested = next((name for name in windows if preset and preset.like in name), next(iter(windows), ""))
    config = replace(config, model=ask("setup.model", r".+", suggested, list(windows)))
    if preset is OLLAMA:
        longest, able = using(Model(config, key), probe.ollama_facts)
        return replace(
            config,
            window=max(min(longest or OLLAMA.window, OLLAMA.window), 512),
            tools="tools" in able,
            vision="vision" in able or None,
        )
    window = windows.get(config.model or "") or (preset and preset.window)
    usual = "8192" if is_loopback_url(config.base_url or "") else "32768"
    return replace(config, window=max(window or int(ask("setup.window", r"[1-9][0-9]{3,6}", usual)), 512))


def _save(home: Home, config: ModelConfig, cap: int) -> None:
    """In the place of the preferred model. The rest of the file, comments too, stays as it is."""
    with editing_config(home) as document:
        chosen = msgspec.structs.asdict(config)
        del chosen["timeout"], chosen["quality"]
        models = document.setdefault("models", tomlkit.table(is_super_table=True))
        table = models.setdefault(next(iter(models), "main"), tomlkit.table())
        for name, value in chosen.items():
            if value is None:
                table.pop(name, None)
            else:
                table[name] = {"input": value.input, "output": value.output} if isinstance(value, Price) else value
        if cap:
            document.setdefault("spend", tomlkit.table())["daily_requests"] = cap


def using(model: Model, act: Callable[[Model], Awaitable[T]]) -> T:
    async def once() -> T:
        try:
            return await act(model)
        finally:
            await model.close()

    return asyncio.run(once())
