"""Classifiers on distances, and rules that fuse their outputs (Ramos Terrades 2006, 4 and 5)."""
