"""What a turn works with."""

from dataclasses import dataclass

from samestream.core import sleep
from samestream.home.config import Config
from samestream.home.folder import Home
from samestream.home.secrets import Secrets
from samestream.memory.tree import Tree
from samestream.mind.stream import Stream
from samestream.models.model import Model


@dataclass(frozen=True)
class Setting:
    home: Home
    stream: Stream
    secrets: Secrets
    role: str  # the model's name in the config
    model: Model
    config: Config
    tree: Tree

    @property
    def bench_target(self) -> int:
        return sleep.target_of(self.config.memory.bench_target, self.model.target)
