"""Find the symbols that repeat, with no example."""
