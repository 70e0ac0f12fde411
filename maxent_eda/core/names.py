"""These are the names of a results folder's store and of locks, which several packages must recognise."""

STORE = "store"
MANIFEST = f"{STORE}/manifest.json"

# A folder's lock has one of these names. That of a file has a dot and the file's name in front.
LOCK = ".lock"
LEASE = ".lease"  # where the file system has no flock
LOCKS = (LOCK, LEASE)
