"""Lines of text in, records out. Knows wrappers and encodings, but not files or metrics."""
