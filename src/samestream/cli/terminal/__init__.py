"""This package holds what commands share: options, confirmations, output, and the connection to the resident."""
