"""Turning pictures, PDFs and speech into what a model can take."""
