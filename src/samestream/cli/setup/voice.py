"""Choosing what transcribes voice notes."""

from samestream.cli.setup.questions import address, ask, pick
from samestream.cli.terminal.markdown import print_wrapped
from samestream.cli.terminal.progress import reporter
from samestream.core.api.events import ProgressEvent
from samestream.errors import SamestreamError
from samestream.home.config import VoiceConfig
from samestream.home.config_edits import editing_config
from samestream.home.config_file import load_config
from samestream.home.folder import Home
from samestream.home.providers import OPENAI
from samestream.home.secrets import Secrets
from samestream.i18n import tell
from samestream.media.file_reader import whisper_name

VOICE_KEY = "SAMESTREAM_VOICE_API_KEY"


def choose_voice(home: Home) -> None:
    load_config(home.config)
    home.prepare()
    if pick(tell("setup.voice"), [tell("setup.whisper"), tell("setup.transcriber")]):
        chosen = {"base_url": address(OPENAI.url), "model": ask("setup.model", r".+", "whisper-1")}
        if key := ask("setup.key_optional", r"[!-~]*", hidden=True):
            Secrets(home).keep(VOICE_KEY, key)
            chosen["api_key_env"] = VOICE_KEY
    else:
        _fetch_whisper(home, chosen := {"model": ask("setup.model", r".+", VoiceConfig().model)})
    with editing_config(home) as document:
        document["voice"] = chosen
    print_wrapped(tell("setup.saved", path=home.config))


def _fetch_whisper(home: Home, chosen: dict[str, str]) -> None:
    try:
        from samestream.media import whisper
    except ModuleNotFoundError:
        raise SamestreamError("lack.no_whisper") from None
    try:
        with reporter() as report:
            whisper.obtain(whisper_name(VoiceConfig(chosen["model"]), home), lambda *done: report(ProgressEvent(*done)))
    except Exception as error:  # the hub's, or those of a repository that holds no Whisper
        raise SamestreamError("setup.no_whisper", name=chosen["model"], why=str(error).partition("\n")[0]) from error
