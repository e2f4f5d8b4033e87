"""Text retrieval and candidate generation over abstracts and documents."""
