"""This module holds the pool of configured models, which also remembers those that have lately failed."""

import time
from collections.abc import Callable

from samestream.core.entries import Target
from samestream.core.models.failover import REST_SECONDS
from samestream.core.models.router import ModelOption
from samestream.home.config import Config
from samestream.home.folder import Home
from samestream.home.model_config import ModelConfig
from samestream.home.secrets import Secrets
from samestream.models.embedded.model import EmbeddedModel
from samestream.models.model import Model


class ModelPool(dict[str, Model]):
    """This maps each role, which is a model's name in the config, to its model. It keeps the config's order."""

    def __init__(self, config: Config, home: Home, secrets: Secrets, last: Target | None = None) -> None:
        """`last` is the model that was last asked, from which an embedded model guesses its own limits."""
        super().__init__()
        for role, model_config in config.active_models.items():
            self[role] = _make_model(model_config, home, secrets, last)
        self._home = home
        self._failed_at: dict[str, float] = {}  # The times are by role, on the monotonic clock.
        # This is called when the models change, before any is closed, so that whoever is using one can let go of it.
        self.on_change: Callable[[], None] = lambda: None

    async def apply_config(self, config: Config, secrets: Secrets) -> None:
        """Bring the pool in line with a changed config.

        A model whose settings are the same keeps its process and its connections, even under another role.
        """
        unused = list(self.values())
        models = {}
        for role, wanted in config.active_models.items():
            model = next((existing for existing in unused if existing.config == wanted), None)
            if model:
                unused.remove(model)
                self._refresh_key(role, model, secrets)
            else:
                self.set_failed(role, failed=False)
                model = _make_model(wanted, self._home, secrets)
            models[role] = model
        if models != self:
            self.on_change()
        self.clear()
        self.update(models)
        for model in unused:
            await model.close()

    def options(self) -> list[ModelOption]:
        """Describe the models for the router. One that has lately failed is resting, so it is tried last."""
        resting = {role for role, failed_at in self._failed_at.items() if time.monotonic() - failed_at < REST_SECONDS}
        return [
            ModelOption(role, model.target, model.config.quality, model.config.relative_cost, role in resting)
            for role, model in self.items()
        ]

    def set_failed(self, role: str, failed: bool) -> None:
        """Record that the model has just failed, or forget its last failure."""
        if failed:
            self._failed_at[role] = time.monotonic()
        else:
            self._failed_at.pop(role, None)

    async def close(self) -> None:
        for model in self.values():
            await model.close()

    def _refresh_key(self, role: str, model: Model, secrets: Secrets) -> None:
        """Take up a changed key, and forget a failure that the old key may have caused."""
        variable = model.config.api_key_env
        if not variable or model.config.kind == "embedded":  # An embedded model makes up its own key.
            return
        key = secrets.get(variable)
        if model.key != key:
            model.key = key
            self.set_failed(role, failed=False)


def _make_model(config: ModelConfig, home: Home, secrets: Secrets, last: Target | None = None) -> Model:
    if config.kind == "embedded":
        return EmbeddedModel(config, home, last)
    key = secrets.get(config.api_key_env) if config.api_key_env else None
    return Model(config, key)
