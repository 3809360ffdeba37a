"""The two papers' own descriptors, recogniser and experiments.

Nothing else in the engine imports this package. It loads only for `evaluate`, or when a user asks
for one of the papers' methods by name.
"""
