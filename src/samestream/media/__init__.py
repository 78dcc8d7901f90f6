"""This package turns pictures, PDFs and speech into what a model can take."""
