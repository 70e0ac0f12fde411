"""Each module here reads a file format. To add a format, write its reader and list it in `registry.py`."""
