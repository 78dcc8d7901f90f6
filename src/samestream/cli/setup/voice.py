"""This module sets up what transcribes voice notes: Whisper on this machine, or a provider."""

from samestream.cli.setup.questions import ANY_TEXT, API_KEY_OR_NOTHING, ask, ask_choice, ask_url
from samestream.cli.terminal.markdown import print_wrapped
from samestream.cli.terminal.progress import progress_reporter
from samestream.core.api.events import ProgressEvent
from samestream.errors import SamestreamError
from samestream.home.config import VoiceConfig
from samestream.home.config_edits import edit_config
from samestream.home.config_file import load_config
from samestream.home.folder import Home
from samestream.home.providers import OPENAI
from samestream.home.secrets import Secrets
from samestream.i18n import tell
from samestream.media.transcription import resolve_whisper_model

VOICE_KEY_NAME = "SAMESTREAM_VOICE_API_KEY"
DEFAULT_PROVIDER_MODEL = "whisper-1"


def set_up_voice(home: Home) -> None:
    """Ask what should transcribe, and replace the config's [voice] table."""
    # It is loaded only so that a broken config is reported before any question.
    load_config(home.config)
    home.prepare()

    choice = ask_choice(tell("setup.voice"), [tell("setup.whisper"), tell("setup.transcriber")])
    settings = _set_up_local_whisper(home) if choice == 0 else _set_up_provider(home)
    with edit_config(home) as document:
        document["voice"] = settings
    print_wrapped(tell("setup.saved", path=home.config))


def _set_up_provider(home: Home) -> dict[str, str]:
    """Ask for the provider's address, model and key. Store the key, and return the settings."""
    base_url = ask_url(default=OPENAI.url)
    model = ask("setup.model", ANY_TEXT, default=DEFAULT_PROVIDER_MODEL)
    settings = {"base_url": base_url, "model": model}
    key = ask("setup.key_optional", API_KEY_OR_NOTHING, hidden=True)
    if key:
        Secrets(home).save(VOICE_KEY_NAME, key)
        settings["api_key_env"] = VOICE_KEY_NAME
    return settings


def _set_up_local_whisper(home: Home) -> dict[str, str]:
    """Ask which Whisper to use, download it, and return the settings."""
    model = ask("setup.model", ANY_TEXT, default=VoiceConfig().model)
    try:
        from samestream.media import whisper
    except ModuleNotFoundError:
        raise SamestreamError("lack.no_whisper") from None

    try:
        with progress_reporter() as report:
            name = resolve_whisper_model(VoiceConfig(model), home)
            whisper.prepare_model(name, lambda label, done, total: report(ProgressEvent(label, done, total)))
    except Exception as error:
        # The hub's client raises errors of many classes, and so does converting a model that is not Whisper.
        first_line = str(error).partition("\n")[0]
        raise SamestreamError("setup.no_whisper", name=model, why=first_line) from error
    return {"model": model}
