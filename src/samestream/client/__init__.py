"""This package talks to a resident over HTTP. It holds the handshake and the public Python API.

Each module builds on the ones after it: `line`, `connection`, `node_finder`, `handshake`, `exchange`, `transports` and
`launch`. Every command imports them at start-up, so they import little, and nothing here is asynchronous.
"""
