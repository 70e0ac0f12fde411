"""This package has what all others need: errors, wording, progress, safe writing, locks and base settings."""
