"""What is assumed of a model where its table is silent."""

import pytest

from samestream.home.model_config import ModelConfig

GATEWAY = "http://127.0.0.1:4000/v1"


@pytest.mark.parametrize(
    "name", ["claude-sonnet-5", "openai/gpt-5.6", "us.anthropic.claude-x", "o3", "qwen3:480b-cloud"]
)
def test_a_clouds_own_model_behind_a_gateway_is_not_local_unless_the_owner_says_so(name):
    assert not ModelConfig(base_url=GATEWAY, model=name).is_local
    assert ModelConfig(base_url=GATEWAY, model=name, local=True).is_local


@pytest.mark.parametrize("name", ["qwen3:4b", "openai/gpt-oss-20b", "gemma3", "Qwen3-Claude-Distill", "olmo3"])
def test_any_other_model_on_loopback_is_local(name):
    assert ModelConfig(base_url=GATEWAY, model=name).is_local
