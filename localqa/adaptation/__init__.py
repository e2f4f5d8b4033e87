"""Adapt the pretrained models to a user's question-answer pairs: `localqa train`."""
