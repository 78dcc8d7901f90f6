"""This module makes what the owner is shown of symbols: the published record, the glance, and notices of change."""
