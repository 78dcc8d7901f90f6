"""This package holds the rules of trust: contracts, visits, audiences, and how much of the past a visit gets."""
