"""Selection, variation and survival, from which algorithms are composed."""
