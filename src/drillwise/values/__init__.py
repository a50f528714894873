"""Texts as values: one layer for results, pass marks, bounds, standards and web forms."""
