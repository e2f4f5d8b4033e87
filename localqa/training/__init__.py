"""Build the pretrained weights and their training data."""
