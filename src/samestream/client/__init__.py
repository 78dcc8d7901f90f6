"""The handshake and the public Python API."""
