"""This package holds the rules that turn entries into OpenTelemetry traces."""
