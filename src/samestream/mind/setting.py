"""What a turn works with."""

from dataclasses import dataclass

from samestream.home.folder import Home
from samestream.home.secrets import Secrets
from samestream.mind.stream import Stream
from samestream.models.model import Model


@dataclass(frozen=True)
class Setting:
    home: Home
    stream: Stream
    secrets: Secrets
    role: str  # the model's name in the config
    model: Model
