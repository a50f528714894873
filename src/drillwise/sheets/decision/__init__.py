"""A role for each column, assigned once, and one question where any is guessed."""
