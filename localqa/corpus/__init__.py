"""Annotate question-answer pairs and extract facts from text."""
