"""Files as cells, and the blocks of cells that are tables."""
