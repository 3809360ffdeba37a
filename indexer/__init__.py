"""Building an index: crawling, workers, and the one writer that commits and merges segments."""
