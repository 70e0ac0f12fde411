"""The two failures that reach a user as a message, and the channel for notices."""

import logging

notices = logging.getLogger("maxent_eda")


class InputError(ValueError):
    """A mistake in what the user gave us. The command line exits with status 2."""


class RunError(RuntimeError):
    """A failure while running valid input. The command line exits with status 1."""
