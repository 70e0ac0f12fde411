"""Matches keys and choices however they are spelt, and suggests what a misspelt one meant."""

import difflib
import re
import unicodedata
from collections.abc import Collection
from functools import lru_cache


@lru_cache(maxsize=1024)
def fold(word: str) -> str:
    """The same for spellings that differ in case, separators, or British and American endings."""
    plain = unicodedata.normalize("NFKC", word).casefold()
    return re.sub(r"[-‐–_\s]", "", plain).replace("our", "or").replace("ise", "ize")


def match(word: str, names: Collection[str]) -> str | None:
    return word if word in names else next((name for name in names if fold(name) == fold(word)), None)


def nearest(word: str, names: Collection[str]) -> str | None:
    folded, typed = {fold(name): name for name in names}, fold(word[:60])
    close = difflib.get_close_matches(typed, folded, n=1, cutoff=0.7)
    # Abbreviations and expansions: pop, mutation_rate.
    close += [name for name in folded if min(len(name), len(typed)) > 2 and (name in typed or typed in name)]
    return folded[close[0]] if close else None


def suggestion(word: str, names: Collection[str]) -> str:
    near = nearest(word, names)
    return f"did you mean {near!r}?" if near else "choose from " + ", ".join(names)
