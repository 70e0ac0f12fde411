"""The trial loop, and the scheduling of blocks of trials on workers."""
