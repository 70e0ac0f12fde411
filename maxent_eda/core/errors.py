"""These two failures reach a user as a message, and `notices` carries what is not a failure."""

import logging

notices = logging.getLogger("maxent_eda")


class InputError(ValueError):
    """The user's input has a mistake. The command line exits with status 2."""


class RunError(RuntimeError):
    """Valid input failed while it ran. The command line exits with status 1."""
