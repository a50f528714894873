"""The typical result: a mixed linear model, and the level of each round."""
