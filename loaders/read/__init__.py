"""Parse the bytes of a dump into data frames of valid triples."""
