"""This package holds the rules for using models: which one is asked, what follows a failure, and what may be spent."""
