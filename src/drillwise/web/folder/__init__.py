"""The user's folder: what is added to it, changed in it and read from it."""
