"""Descriptors of a shape, as pure functions from arrays to arrays."""
