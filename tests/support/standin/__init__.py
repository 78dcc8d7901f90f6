"""A strict stand-in model provider on loopback, speaking chat completions, Responses, Messages and Ollama.

It refuses what some real provider would refuse, so a request that passes here is portable. It only streams.
"""

from .answers import Answer, Fault, Raw
from .server import StandIn

__all__ = ["Answer", "Fault", "Raw", "StandIn"]
