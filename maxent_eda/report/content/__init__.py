"""The sentences and rounded tables of a report. `report/findings.py` gathers them for the renderers."""
