"""This package keeps the conversations that come through chat apps."""
