"""Descriptors and fusion rules scored side by side, on labelled or damaged symbols."""
