"""The JSON schema that a sleep, a settle or a snapshot asks the model to follow."""
