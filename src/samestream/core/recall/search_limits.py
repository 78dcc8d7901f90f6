"""How much of a query counts, and how many hits and neighbours a search may ask for."""

MAX_QUERY_CHARS = 2000  # The rest of a longer query is not searched for.
MAX_QUERY_TERMS = 128  # Only this many terms of a query count, and as many again of its other wordings.
MAX_OTHER_WORDINGS = 16  # Any further ones are not searched for.
MAX_RECALL_HITS = 200  # One search gives at most this many hits.
MAX_HIT_NEIGHBOURS = 8  # A search shows at most this many messages on each side of a hit.

# These limit a search that the model asks for.
MIN_TOOL_HIT_CHARS = 40
MAX_TOOL_HIT_CHARS = 600
TOOL_RECALL_HITS = 10
