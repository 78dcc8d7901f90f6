"""The configured models, and which of them have lately failed."""

import time

from samestream.core.entries import Target
from samestream.core.models import router
from samestream.core.models.router import ModelOption
from samestream.home.config import Config, ModelConfig
from samestream.home.folder import Home
from samestream.home.secrets import Secrets
from samestream.models.embedded.model import EmbeddedModel
from samestream.models.model import Model


class ModelPool(dict[str, Model]):
    """By their names in the config, in its order."""

    def __init__(self, config: Config, home: Home, secrets: Secrets, last: Target | None = None) -> None:
        super().__init__({role: _model(each, home, secrets, last) for role, each in config.offered.items()})
        self._home = home
        self._failed: dict[str, float] = {}

    async def follow(self, config: Config, secrets: Secrets) -> None:
        """A model whose settings are the same keeps its process and its connections."""
        old, new = list(self.values()), {}
        for role, wanted in config.offered.items():
            if model := next((each for each in old if each.config == wanted), None):
                old.remove(model)
                if wanted.api_key_env and wanted.kind != "embedded" and model.key != secrets.get(wanted.api_key_env):
                    model.key = secrets.get(wanted.api_key_env)
                    self.mark(role, failed=False)
            else:
                self.mark(role, failed=False)
            new[role] = model or _model(wanted, self._home, secrets)
        self.clear()
        self.update(new)
        for model in old:
            await model.close()

    def options(self) -> list[ModelOption]:
        resting = {role for role, at in self._failed.items() if time.monotonic() - at < router.REST}
        return [
            ModelOption(role, model.target, model.config.quality, model.config.dearness, role in resting)
            for role, model in self.items()
        ]

    def mark(self, role: str, failed: bool) -> None:
        if failed:
            self._failed[role] = time.monotonic()
        else:
            self._failed.pop(role, None)

    async def close(self) -> None:
        for model in self.values():
            await model.close()


def _model(config: ModelConfig, home: Home, secrets: Secrets, last: Target | None = None) -> Model:
    if config.kind == "embedded":
        return EmbeddedModel(config, home, last)
    return Model(config, secrets.get(config.api_key_env) if config.api_key_env else None)
