"""Users' text, made safe for LaTeX."""

import re
import unicodedata
from functools import cache

from pylatexenc.latexencode import unicode_to_latex

from maxent_eda.config.reporting import maths_parts
from maxent_eda.report.labels import code_point

# The letters beyond ASCII that pylatexenc spells with macros that need no package.
IN_PLAIN_LATEX = (
    "αβγδεζηθικλμνξοπρςστυφχψωϑϕϖϱϵΑΒΓΔΕΖΗΘΙΚΛΜΝΞΟΠΡΣΤΥΦΧΨΩάέήίόύώϊϋΰΆΈΉΊΌΎΏ"
    "ßøØæÆœŒłŁı¡¿£¥€§¶©®™°µ‰‐–—‘’“”†‡•…′″¼½¾⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻ⁱⁿ₀₁₂₃₄₅₆₇₈₉₊₋ₖₘₙₜℓℏ"
    "←↑→↓↔↗↘↦⇐⇒⇔±∓−×÷·⋅∗∘⋆√∞∂∇∆∑∏∫¬∧∨∀∃∈∉∩∪⊂⊃⊆⊇⊕⊗⊥∝∼≃≈≠≡≤≥≪≫‖⌈⌉⌊⌋⟨⟩"
)
# pylatexenc leaves these alone, or spells them as a similar character.
_SPECIAL = {
    "|": r"\textbar{}",
    '"': r"\texttt{\char34}",
    "`": r"{}\textasciigrave{}",
    # At the start of a row these two would be read as part of the \\ before it.
    "[": "{[}",
    "*": "{*}",
}
# Combining accents, and their macros in plain LaTeX.
_ACCENTS = dict(zip("\u0300\u0301\u0302\u0303\u0308\u030a\u030b\u030c\u0327", "`'^~\"rHvc", strict=True))
OTHER_SCRIPTS = r"""% \otherscript{letter}{code point} shows the code point, which any engine can set.
% With a font that has the letter, first say \newcommand{\otherscript}[2]{#1}.
\providecommand{\otherscript}[2]{#2}%"""


def escape(text: str) -> str:
    """Return LaTeX that sets the text literally, with no package."""
    escaped = "".join(map(_escape_letter, unicodedata.normalize("NFC", text)))
    return re.sub(r"([-'])(?=\1)", r"\1{}", escaped)  # LaTeX would merge -- and ''.


def escape_with_maths(name: str) -> str:
    """Return LaTeX for a style's name: its text is escaped, and its `$maths$` is set as maths."""
    parts = maths_parts(name)
    return "".join(f"${_maths(part)}$" if index % 2 else escape(part) for index, part in enumerate(parts))


def _maths(maths: str) -> str:
    """Return maths that matplotlib accepts, with the characters respelt that LaTeX would misread."""
    return re.sub(r"(?<!\\)[%#&]|[^ -~]", lambda letter: _in_maths(escape(letter[0])), maths)


def _in_maths(escaped: str) -> str:
    return f"{{{escaped}}}" if escaped.startswith(r"\ensuremath") else rf"{{\mbox{{{escaped}}}}}"


@cache
def _escape_letter(letter: str) -> str:
    """Return LaTeX for one character. One that plain LaTeX cannot set shows as its code point."""
    if letter in _SPECIAL:
        return _SPECIAL[letter]
    if not letter.isprintable():
        return "{" + code_point(letter) + "}"
    if letter.isascii() or letter in IN_PLAIN_LATEX:
        return str(unicode_to_latex(letter))
    base, *marks = list(unicodedata.normalize("NFD", letter))
    if base.isascii() and len(marks) == 1 and marks[0] in _ACCENTS:
        return f"\\{_ACCENTS[marks[0]]}{{{base}}}"
    return rf"\otherscript{{{letter}}}{{{code_point(letter)}}}"
