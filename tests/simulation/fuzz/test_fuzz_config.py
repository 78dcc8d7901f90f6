"""Fuzzes the config and contract files. Any input gives a value or a SamestreamError, and soon."""

import json
from pathlib import Path

import msgspec
import pytest
import tomlkit
from hypothesis import given
from hypothesis import strategies as st
from msgspec import inspect

from samestream import SamestreamError
from samestream.core.entries import Contract
from samestream.home.config import Config
from samestream.home.config_file import may_narrow_trust, parse_config
from samestream.home.contract_files import load_contract
from support.fuzzing import YAML, bounded, damaged, mutated, shaped, tried


@tried(50)
@given(shaped(inspect.type_info(Config)), st.booleans(), st.data())
def test_a_config(table, whole, data):
    text = tomlkit.dumps(table).encode(errors="replace")
    text = (text if whole else damaged(text, data.draw)).decode(errors="replace")
    with bounded():
        may_narrow_trust(text, "")
        config = parse_config(text, Path("config.toml"))
        assert config.active_models
        assert isinstance((config.secret_names, config.zone, config.server.address), tuple)
        for model in config.models.values():
            assert model.relative_cost >= 0
            assert model.assumed_window


@tried(50)
@given(shaped(inspect.type_info(Contract)), YAML, st.data())
def test_a_contract(tmp_path_factory, given_terms, text, data):
    path = tmp_path_factory.getbasetemp() / "contract.yaml"
    for each in (json.dumps(mutated({"trust_contract": given_terms}, data.draw)), f"trust_contract:\n  {text}"):
        path.write_bytes(each.encode(errors="surrogatepass"))
        with bounded():
            assert msgspec.json.encode(load_contract(path, path.parent))
    with bounded():
        load_contract(text, path.parent)


def test_what_is_too_large_or_too_deep(tmp_path):
    """Chance seldom comes upon these."""
    for text in ("[server]\nport = " + "9" * 5000, "[models.a]\ntimeout = " + "9" * 400):
        with pytest.raises(SamestreamError):
            parse_config(text, tmp_path)
    with pytest.raises(SamestreamError):
        load_contract("~\0", tmp_path)
