"""The tools that a model may call. Each is a `Tool` class that states its own facts, and is listed in `registry`."""
