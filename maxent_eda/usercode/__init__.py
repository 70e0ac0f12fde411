"""Loads a user's code, copies it to workers, and tells whether it or what it reads has changed."""
