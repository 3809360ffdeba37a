"""Naming a symbol from a few labelled examples of each class."""
