"""Problems that are read from files. `formats/` has a reader for each file format."""
