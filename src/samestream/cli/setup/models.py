"""This module sets up the preferred model: it has the owner choose one, tries it with one request, and saves it.

Nothing is sent before the owner has chosen, and nothing is saved before the model has answered.
"""

from typing import NamedTuple

import click
import tomlkit
from msgspec.structs import asdict, replace

from samestream.cli.imports.import_steps import offer_imports
from samestream.cli.setup.model_calls import call_model
from samestream.cli.setup.model_choice import choose_model
from samestream.cli.setup.questions import ask
from samestream.cli.terminal.markdown import print_wrapped
from samestream.cli.terminal.output import sanitize
from samestream.cli.terminal.progress import progress_reporter
from samestream.client import launch
from samestream.core.models.spend import SpendCaps
from samestream.home.config_edits import edit_config
from samestream.home.config_file import load_config
from samestream.home.folder import Home
from samestream.home.model_config import ModelConfig, Price
from samestream.home.secrets import Secrets
from samestream.i18n import tell, tell_cause
from samestream.models import probe
from samestream.models.embedded.model import EmbeddedModel
from samestream.models.model import Model
from samestream.models.model_error import ModelError

DEFAULT_DAILY_REQUESTS = 500
MAX_GREETING_CHARS = 200
PRICE_PATTERN = r"[0-9]{1,6}(\.[0-9]+)?"

# Set-up does not ask about these, so whatever the owner has written for them stays.
SETTINGS_LEFT_ALONE = ("timeout", "quality")


class _WorkingModel(NamedTuple):
    """This holds a model that has answered, and what it said."""

    model: Model
    greeting: str


def set_up_model(home: Home) -> None:
    """Offer to import from other agents, and then set up a model, unless the owner keeps one that was imported."""
    had_model = bool(load_config(home.config).models)
    home.prepare()
    offer_imports(home)

    secrets = Secrets(home)
    preferred = next(iter(load_config(home.config).models.values()), None)
    if preferred and not had_model and _keeps_imported_model(preferred, secrets):
        _save_model(home, preferred, daily_requests=_ask_for_request_cap(home, preferred))
        return

    model, greeting = _choose_working_model(home, secrets)
    key_name = model.config.api_key_env
    if key_name and model.key and model.key != secrets.get(key_name):
        secrets.save(key_name, model.key)

    model_config = model.config
    # A cap in money cannot be kept without the model's price.
    if load_config(home.config).spend.has_money_cap and not model_config.is_local:
        model_config = replace(model_config, price=_ask_for_price())
    _save_model(home, model_config, daily_requests=_ask_for_request_cap(home, model_config))

    print_wrapped(tell("setup.proved", model=model.target.model, said=greeting[:MAX_GREETING_CHARS]), "green")
    print_wrapped(f"{tell('setup.saved', path=home.config)} {tell('setup.apps')}", end="\n\n")
    if key_name:
        # A resident that is running may have been started with another value in that variable.
        launch.stop(home)


def _keeps_imported_model(imported: ModelConfig, secrets: Secrets) -> bool:
    """Return whether the imported model has the key that it needs, and the owner wants no other."""
    if imported.api_key_env and not secrets.get(imported.api_key_env):
        return False
    wants_another = click.confirm(sanitize(tell("setup.imported", model=imported.model)))
    return not wants_another


def _choose_working_model(home: Home, secrets: Secrets) -> _WorkingModel:
    """Have the owner choose again and again, until a model answers."""
    while True:
        try:
            return _try_model(choose_model(home, secrets))
        except ModelError as error:
            print_wrapped(tell_cause(error.cause, error.detail), "red", end="\n\n")


def _try_model(model: Model) -> _WorkingModel:
    """Send one request. If a server refuses it, try again without tools, which some servers do not have."""
    print_wrapped(tell("setup.proving"))
    try:
        with progress_reporter() as report:
            greeting = call_model(model, lambda model: probe.send_trial_request(model, report))
    except ModelError as error:
        if error.cause != "refused" or not model.target.tools or isinstance(model, EmbeddedModel):
            raise
        print_wrapped(f"{tell_cause(error.cause, error.detail)} {tell('setup.without_tools')}")
        return _try_model(Model(replace(model.config, tools=False), model.key))
    return _WorkingModel(model, greeting)


def _ask_for_price() -> Price:
    input_price = float(ask("setup.price_input", PRICE_PATTERN))
    output_price = float(ask("setup.price_output", PRICE_PATTERN))
    return Price(input_price, output_price)


def _ask_for_request_cap(home: Home, model_config: ModelConfig) -> int:
    """Return a cap on the requests of a day, or 0. Ask only if the model has a key, and the config has no cap yet."""
    if not model_config.api_key_env:
        return 0
    if load_config(home.config).spend != SpendCaps():
        return 0
    return int(ask("setup.cap", r"[0-9]{1,9}", default=str(DEFAULT_DAILY_REQUESTS)))


def _save_model(home: Home, model_config: ModelConfig, *, daily_requests: int) -> None:
    """Write the model in place of the preferred one, which is the first. The file's other lines and comments stay."""
    with edit_config(home) as document:
        models = document.setdefault("models", tomlkit.table(is_super_table=True))
        preferred_name = next(iter(models), "main")
        table = models.setdefault(preferred_name, tomlkit.table())
        for name, value in asdict(model_config).items():
            if name in SETTINGS_LEFT_ALONE:
                continue
            if value is None:
                table.pop(name, None)
            elif isinstance(value, Price):
                table[name] = {"input": value.input, "output": value.output}
            else:
                table[name] = value
        if daily_requests:
            spend = document.setdefault("spend", tomlkit.table())
            spend["daily_requests"] = daily_requests
