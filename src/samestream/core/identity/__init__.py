"""This package holds the rules of identity: signatures, the handshake, pairing, and the resident's presence."""
