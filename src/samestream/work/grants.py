"""This module checks that a grant could ever apply, and spells its facts as an action's effect does."""
