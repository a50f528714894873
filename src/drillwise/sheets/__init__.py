"""Spreadsheets as people save them, read into records.

The steps are cells (`grids`), tables (`blocks`), column roles (`headers`, `roles`), values
(`numbers`, `times`, `dates`, `scores`, `people`) and records (`extracting`, `assembling`).
"""
