"""From an example to its hits."""
