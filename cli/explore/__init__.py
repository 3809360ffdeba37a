"""`explore`: the ranking as pictures in the terminal, steered by single keys."""
