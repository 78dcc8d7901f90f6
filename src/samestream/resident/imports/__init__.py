"""This package stores what an importer sends."""
