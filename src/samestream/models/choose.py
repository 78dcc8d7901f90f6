"""From a model's config to the model."""

from samestream.core.entries import Target
from samestream.home.config import ModelConfig
from samestream.home.folder import Home
from samestream.home.secrets import Secrets
from samestream.models.embedded.model import Embedded
from samestream.models.model import Model


def model_for(config: ModelConfig, home: Home, secrets: Secrets, last: Target | None = None) -> Model:
    if config.kind == "embedded":
        return Embedded(config, home, last)
    return Model(config, secrets.get(config.api_key_env) if config.api_key_env else None)
