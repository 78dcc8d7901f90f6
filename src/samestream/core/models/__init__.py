"""This package holds the rules for using models: which one is asked, and how much may be spent."""
