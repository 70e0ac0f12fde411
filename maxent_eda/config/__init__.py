"""This package turns a config into validated, frozen settings. `loader` runs the steps in this order:

1. `syntax` parses YAML, or Python data, into dicts and lists of texts that know their lines.
2. `draft` gives every key its documented spelling, and finds or replaces the value at a key.
3. `overrides` and `axes` apply `--set`, `sweep` and `tune` to the draft.
4. `build` converts each text to the type of its field, and has pydantic validate the settings.
5. `validate` checks that the settings fit together, and `resolved` gathers them into a `Study`.

The fields of a settings class define its keys and their spellings, so a new class needs no edit here.
"""
