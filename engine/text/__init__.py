"""Lettering: the tags of hits, search by text, OCR and legends."""
