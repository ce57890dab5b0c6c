"""Generative methods and the training loop they share."""
