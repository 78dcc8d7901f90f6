"""The home's config and secrets, as they were last read."""

from dataclasses import dataclass
from datetime import tzinfo

from samestream.errors import SamestreamError
from samestream.home.config import Config
from samestream.home.folder import Home
from samestream.home.secrets import Secrets


@dataclass
class Settings:
    """A reload replaces `config` and `secrets`. Whatever lives longer than one call must hold this, and not them."""

    home: Home
    config: Config
    secrets: Secrets
    # The config cannot be read, and the edit may have narrowed [trust]. The last good config may then be too wide.
    trust_error: SamestreamError | None = None

    @property
    def zone(self) -> tzinfo | None:
        """The owner's time zone, or None for the machine's."""
        return self.config.zone

    def scrub(self, text: str) -> str:
        """Remove every known secret from the text."""
        return self.secrets.scrub(text)
