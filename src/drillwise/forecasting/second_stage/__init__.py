"""What learns from the ability model's errors: Cross-DeepFM, trees and comments."""
