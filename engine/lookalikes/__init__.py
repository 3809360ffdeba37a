"""Whole images: how they are described, ranked against an example, and grouped."""
