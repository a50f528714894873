"""A standard from the cells of its file, and what is wrong with it."""
