"""Decides where a call runs: in this thread, in other threads or processes, or on a Dask cluster."""
