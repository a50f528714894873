"""What each column's header, cells and neighbours suggest, scored by one table of rules."""
