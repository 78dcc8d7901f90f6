"""The folder that a persona lives in: paths, config, keys and secrets."""
