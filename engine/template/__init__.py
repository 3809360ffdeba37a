"""From an example to the template and the probes that a search works with."""
