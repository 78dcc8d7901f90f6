"""This package sends traces to an OpenTelemetry collector, if the config asks for that."""
