"""This package holds the rules of shared symbols: their forms, the evidence for them, and what a model is told."""
