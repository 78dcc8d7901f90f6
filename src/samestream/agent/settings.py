"""The home's config and secrets, as they were last read."""

from dataclasses import dataclass
from datetime import tzinfo

from samestream.errors import SamestreamError
from samestream.home.config import Config
from samestream.home.folder import Home
from samestream.home.secrets import Secrets


@dataclass
class Settings:
    """This holds the current config and secrets.

    A reload replaces `config` and `secrets`, so whatever outlives one call must keep this object and not them.
    """

    home: Home
    config: Config
    secrets: Secrets
    # This is set while the config cannot be read and the edit may have narrowed [trust].
    # The last good config may then allow too much.
    trust_error: SamestreamError | None = None

    @property
    def zone(self) -> tzinfo | None:
        """The owner's time zone, or None for the machine's."""
        return self.config.zone

    def redact(self, text: str) -> str:
        """Remove every known secret and every recognised key from the text."""
        return self.secrets.redact(text)

    def redact_answer(self, text: str) -> str:
        """Do so for what a model wrote. See `Secrets.redact_answer`."""
        return self.secrets.redact_answer(text)
