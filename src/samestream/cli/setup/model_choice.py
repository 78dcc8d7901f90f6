"""This module asks the owner which model to use: its provider, the key, the model's name and its window."""

import os
from collections.abc import Sequence

from msgspec.structs import replace

from samestream import i18n
from samestream.cli.setup.model_calls import call_model
from samestream.cli.setup.questions import ANY_TEXT, API_KEY, API_KEY_OR_NOTHING, ask, ask_choice, ask_url
from samestream.cli.terminal.markdown import print_wrapped
from samestream.home.folder import Home
from samestream.home.hosts_and_ports import is_loopback_url
from samestream.home.model_config import APIS, ModelConfig
from samestream.home.providers import OLLAMA, PROVIDERS, Provider
from samestream.home.secrets import Secrets
from samestream.i18n import tell
from samestream.models import probe
from samestream.models.embedded.model import EmbeddedModel
from samestream.models.model import Model
from samestream.models.model_error import ModelError

OTHER_SERVER_KEY_NAME = "SAMESTREAM_API_KEY"
MAX_LISTED_MODELS = 12

MIN_WINDOW_TOKENS = 512  # The config accepts no less.
DEFAULT_LOCAL_WINDOW_TOKENS = 8192
DEFAULT_REMOTE_WINDOW_TOKENS = 32768


def choose_model(home: Home, secrets: Secrets) -> Model:
    """Ask where the model is to run, and then whatever that choice needs."""
    options = [tell("setup.embedded"), tell("setup.ollama")]
    first_provider_index = len(options)
    options += [_label_provider(provider, secrets) for provider in PROVIDERS]
    options.append(tell("setup.other"))

    choice = ask_choice(tell("setup.which"), options)
    if choice == 0:
        return _choose_embedded_model(home)
    if choice == 1:
        return _choose_ollama_model()
    if choice == len(options) - 1:
        return _choose_other_server_model()
    return _choose_provider_model(PROVIDERS[choice - first_provider_index], secrets)


def _choose_embedded_model(home: Home) -> Model:
    """Ask for a GGUF file or a repository. With neither, one is picked to suit this machine."""
    print_wrapped(tell("setup.small"))
    name = ask("setup.gguf", r".*")
    # The resident runs in another folder.
    if os.path.isfile(name):
        name = os.path.abspath(name)
    return EmbeddedModel(ModelConfig("embedded", model=name or None), home)


def _choose_ollama_model() -> Model:
    """Ask which of Ollama's models to use. Ollama itself says what the model can do."""
    config = ModelConfig("ollama", ask_url(default=OLLAMA.url))
    window_by_model = _list_models(config, key=None)
    if not window_by_model:
        raise ModelError("not_found", tell("setup.ollama_empty"))
    config = replace(config, model=_ask_for_model_name(list(window_by_model), prefer=OLLAMA.suggested_model))

    longest_window, abilities = call_model(Model(config, None), probe.describe_ollama_model)
    # Ollama sets aside memory for the whole window, so a model does not get the longest that it could have.
    window = min(longest_window or OLLAMA.window, OLLAMA.window)
    config = replace(
        config,
        window=max(window, MIN_WINDOW_TOKENS),
        tools="tools" in abilities,
        vision=True if "vision" in abilities else None,
    )
    return Model(config, None)


def _choose_provider_model(provider: Provider, secrets: Secrets) -> Model:
    """Ask for the key and the model of a known provider, after saying where the conversation will be sent."""
    url = _ask_for_region_url(provider)
    print_wrapped(tell("setup.cloud", url=url))
    key_name = _find_key_name(provider, secrets) or provider.keys[0]
    key = _read_exported_key(key_name) or _ask_for_provider_key(secrets.get(key_name))
    config = ModelConfig(provider.api, url, api_key_env=key_name)

    window_by_model = _list_models(config, key)
    name = _ask_for_model_name(list(window_by_model), prefer=provider.suggested_model)
    window = window_by_model.get(name) or provider.window
    return Model(replace(config, model=name, window=max(window, MIN_WINDOW_TOKENS)), key)


def _choose_other_server_model() -> Model:
    """Ask all about a server that is none of the known providers."""
    url = ask_url()
    api_by_title = {traits.title: api for api, traits in APIS.items() if traits.title}
    titles = list(api_by_title)
    title = titles[ask_choice(tell("setup.api"), titles)]

    # A stored key is not offered, because it may be for another server.
    key = _read_exported_key(OTHER_SERVER_KEY_NAME)
    if not key:
        key = ask("setup.key_optional", API_KEY_OR_NOTHING, hidden=True) or None
    config = ModelConfig(api_by_title[title], url, api_key_env=OTHER_SERVER_KEY_NAME if key else None)

    window_by_model = _list_models(config, key)
    name = _ask_for_model_name(list(window_by_model))
    window = window_by_model.get(name) or _ask_for_window(url)
    return Model(replace(config, model=name, window=max(window, MIN_WINDOW_TOKENS)), key)


def _label_provider(provider: Provider, secrets: Secrets) -> str:
    key_name = _find_key_name(provider, secrets)
    if key_name:
        return f"{provider.name}  {tell('setup.key_found', name=key_name)}"
    return provider.name


def _find_key_name(provider: Provider, secrets: Secrets) -> str | None:
    """Return the first of the provider's usual variables that has a value."""
    for name in provider.keys:
        if secrets.get(name):
            return name
    return None


def _ask_for_region_url(provider: Provider) -> str:
    """Return the provider's address. If it has another for mainland China, ask which one holds the account."""
    if not provider.china_url:
        return provider.url
    regions = [tell("setup.international"), tell("setup.china")]
    urls = [provider.url, provider.china_url]
    default_index = 1 if i18n.current_language.get() == "zh" else 0
    return urls[ask_choice(tell("setup.region"), regions, default_index=default_index)]


def _read_exported_key(key_name: str) -> str | None:
    """Return the key that is in the environment, and say so. It would override any that the owner pasted."""
    key = os.environ.get(key_name, "").strip()
    if not key:
        return None
    print_wrapped(tell("setup.key_from", name=key_name))
    return key


def _ask_for_provider_key(stored_key: str | None) -> str:
    if stored_key:
        return ask("setup.key_again", API_KEY_OR_NOTHING, hidden=True) or stored_key
    return ask("setup.key", API_KEY, hidden=True)


def _list_models(config: ModelConfig, key: str | None) -> dict[str, int | None]:
    """Return the server's models, each with its window if the server gives that."""
    try:
        return call_model(Model(config, key), probe.list_models)
    except ModelError as error:
        # Some servers keep no list. The owner can still type a model's name.
        if error.cause in ("not_found", "garbled", "refused"):
            return {}
        raise


def _ask_for_model_name(names: Sequence[str], *, prefer: str = "") -> str:
    """Show the first few models, and ask for one. Suggest the first with `prefer` in its name, or else the first."""
    suggestion = ""
    if names:
        listing = ", ".join(names[:MAX_LISTED_MODELS])
        if len(names) > MAX_LISTED_MODELS:
            listing += ", …"
        print_wrapped(listing)
        preferred_names = [name for name in names if prefer in name]
        suggestion = preferred_names[0] if preferred_names else names[0]
    return ask("setup.model", ANY_TEXT, default=suggestion, completions=names)


def _ask_for_window(url: str) -> int:
    default = DEFAULT_LOCAL_WINDOW_TOKENS if is_loopback_url(url) else DEFAULT_REMOTE_WINDOW_TOKENS
    return int(ask("setup.window", r"[1-9][0-9]{3,6}", default=str(default)))
