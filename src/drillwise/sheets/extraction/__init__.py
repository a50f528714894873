"""Tables with roles as the rows of the tidy tables."""
