"""Generated symbols, sheets and damage, whose truth is known: for fitting, tests and the demo."""
