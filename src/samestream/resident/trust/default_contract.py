"""This module reads the default contract from the config, and checks any other against the config."""

from msgspec.structs import replace

from samestream.agent.settings import Settings
from samestream.core.entries import Contract
from samestream.errors import ContractError, SamestreamError
from samestream.home.contract_files import load_contract, require_within_scope


class DefaultContract:
    """This reads the settings at each call, so it always answers for the config as it is."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings

    @property
    def renewal(self) -> str:
        """This is the config's `trust.renew`, which says what happens when a visit lapses."""
        return self._settings.config.trust.renew

    def require_readable(self) -> None:
        """Raise if an edit to the config that cannot be read may have narrowed its trust."""
        if self._settings.trust_error:
            raise self._settings.trust_error

    def default(self) -> Contract:
        """Return the contract of a line that has asked for none. Raise if it cannot be read or used."""
        self.require_readable()
        name = self._settings.config.trust.default
        try:
            return self.check(load_contract(name, self._settings.home.path), name)
        except SamestreamError as error:
            raise SamestreamError("trust.default", why=error) from error

    def check(self, contract: Contract, where: str = "contract") -> Contract:
        """Raise if the contract cannot be used. Return it with any secret taken out of its manner."""
        require_within_scope(contract, where)
        if contract.model and contract.model not in self._settings.config.active_models:
            raise ContractError("contract.no_model", path=where, names=", ".join(self._settings.config.active_models))
        return replace(contract, manner=self._settings.redact(contract.manner)) if contract.manner else contract
