"""What the training log and the results after it show."""
