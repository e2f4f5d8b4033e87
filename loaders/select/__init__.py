"""Select the triples that a store keeps."""
