"""A count as files for other people and programs. Each format yields bytes, and writes nothing."""
