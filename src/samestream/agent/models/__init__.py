"""Requests to models: choosing a model, fitting the bench to it, recording the request and sending it."""
