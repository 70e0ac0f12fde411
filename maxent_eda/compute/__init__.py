"""This folder holds what all kernels share: compiling, random streams, packed genomes and the space."""
