"""This package has what all others need: errors, progress, safe writing, locks and the base of settings."""
