"""The contracts that the config allows: the default one, and the checks on any other."""

from msgspec.structs import replace

from samestream.agent.settings import Settings
from samestream.core.entries import Contract
from samestream.errors import ContractError, SamestreamError
from samestream.home.contract_files import demand_lawful, load_contract


class ContractSource:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings

    @property
    def renewal(self) -> str:
        """What happens when a visit lapses, as the config's `trust.renew` says."""
        return self._settings.config.trust.renew

    def require_readable(self) -> None:
        """Raise if an edit to the config that cannot be read may have narrowed its trust."""
        if self._settings.trust_error:
            raise self._settings.trust_error

    def default(self) -> Contract:
        self.require_readable()
        name = self._settings.config.trust.default
        try:
            return self.check(load_contract(name, self._settings.home.path), name)
        except SamestreamError as error:
            raise SamestreamError("trust.default", why=error) from error

    def check(self, contract: Contract, where: str = "contract") -> Contract:
        """Raise if the contract cannot be used. Return it with any secret taken out of its manner."""
        demand_lawful(contract, where)
        if contract.model and contract.model not in self._settings.config.offered:
            raise ContractError("contract.no_model", path=where, names=", ".join(self._settings.config.offered))
        return replace(contract, manner=self._settings.scrub(contract.manner)) if contract.manner else contract
