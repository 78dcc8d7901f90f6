"""This module takes up changes to the config and the secrets without a restart."""

from samestream.agent.models.model_selector import ModelSelector
from samestream.agent.settings import Settings
from samestream.errors import SamestreamError
from samestream.home.config_file import may_narrow_trust, parse_config
from samestream.home.disk import read_text, reliable_stamps
from samestream.home.secrets import Secrets
from samestream.i18n import Phrase
from samestream.models.pool import ModelPool
from samestream.resident.telemetry.switch import TelemetrySwitch


class ConfigReloader:
    """This keeps the settings, the models and the telemetry in line with the files.

    `selector` is that of the main bench. No message resets it, so it is reset here when its model is replaced.
    """

    def __init__(
        self, settings: Settings, pool: ModelPool, selector: ModelSelector, telemetry: TelemetrySwitch
    ) -> None:
        self._settings = settings
        self._pool = pool
        self._selector = selector
        self._telemetry = telemetry
        self._config_text: str | None = None
        self._stamps: object = None  # These are the files' stamps when they were last read without a fault.

    def reload(self) -> Phrase | None:
        """Read the files if they have changed. If they are faulty, keep the last good ones and return the fault."""
        settings = self._settings
        home = settings.home
        stamps = reliable_stamps(home.config, home.secrets, home.ledger_url_file)
        if stamps and stamps == self._stamps:
            return None
        self._stamps = None
        text = self._config_text or ""
        try:
            text = read_text(home.config) or ""
            if text != self._config_text:
                settings.config = parse_config(text, home.config)
                self._config_text = text
            settings.secrets = Secrets(home, settings.config.secret_names)
        except SamestreamError as error:
            # The last good config may lend more trust than the owner means to, so then no new visit may rest on it.
            settings.trust_error = error if may_narrow_trust(text, self._config_text or "") else None
            return Phrase("notice.kept_last", why=error)
        settings.trust_error = None
        self._stamps = stamps
        return None

    async def reload_and_apply(self) -> Phrase | None:
        """Reload, and then replace the models and the telemetry that have changed. Call this only between turns.

        Background tasks need not have ended, since the pool tells them of a change.
        """
        problem = self.reload()
        await self._pool.apply_config(self._settings.config, self._settings.secrets)
        telemetry_error = await self._telemetry.apply(self._settings.config, self._settings.secrets)
        if telemetry_error and not problem:
            problem = Phrase("notice.plain", why=telemetry_error)
        self._selector.reset_if_replaced()
        return problem
