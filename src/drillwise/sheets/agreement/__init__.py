"""The folder as a whole: what one table says, set against the others."""
