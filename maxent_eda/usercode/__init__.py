"""Loading a user's code, copying it, and telling whether it has changed."""
