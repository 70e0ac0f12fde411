"""Maximum-entropy distributions over bit strings."""
