"""Users' text in a figure, escaped and wrapped. Importing this does not import matplotlib."""

import re
import textwrap
from functools import cache

from maxent_eda.config.reporting import maths_parts
from maxent_eda.report.labels import code_point

LETTERS_PER_INCH = 96 / 7

# matplotlib takes each letter from the first font that has it. It ships DejaVu Sans; the others draw
# Chinese, Japanese and Korean where they are installed.
_FONTS = (
    "DejaVu Sans",
    "WenQuanYi Micro Hei",
    "Arial Unicode MS",
    "Microsoft YaHei",
    "Malgun Gothic",
    "Noto Sans CJK JP",  # last, because it is not TrueType, and some PDF readers remark on that
)
_WORD_WITH_MATHS = re.compile(r"(?:\\\$|\$(?:\\.|[^$])*\$|\S)+")


def plain(text: str) -> str:
    """Escape text so that matplotlib shows it literally. A letter that no font has becomes its code point."""
    shown = "".join(letter if _can_draw(letter) else code_point(letter) for letter in text)
    shown = shown.replace("$", r"\$")
    # A legend drops labels that start with an underscore.
    return "\N{ZERO WIDTH SPACE}" + shown if shown.startswith("_") else shown


def wrapped(text: str, letters: int, is_styled: bool = False) -> str:
    """Return the text escaped for matplotlib, on up to four lines of about `letters` letters each.

    A longer text keeps its first two lines and its last, with an ellipsis between them. `is_styled` says that
    the text is a style's name, whose `$maths$` is set, and never broken.
    """
    if is_styled and len(maths_parts(text)) > 1:
        return _wrapped_maths(text, letters)
    if is_styled:
        (text,) = maths_parts(text)
    # Wrap first, so that no escape is cut in two, but leave room for what `plain` adds.
    growth = max(1.0, len(plain(text)) / max(len(text), 1))
    width = max(4, round(letters / growth))
    # A word that must be broken is broken before its last capital: LeadingOnes Ruggedness1.
    parted = re.sub(
        rf"\S{{{width + 1},}}", lambda word: re.sub(r"(.*[a-z])(?=[A-Z])", r"\1 ", word[0], count=1), text
    )
    lines = textwrap.wrap(parted, width)
    if len(lines) > 4:
        lines[2:-1] = ["…"]
    return plain("\n".join(lines))


def _wrapped_maths(name: str, letters: int) -> str:
    """Return a style's name for matplotlib, in lines that are broken only at spaces outside its maths."""
    lines: list[str] = []
    for word in _WORD_WITH_MATHS.findall(name):
        parts = maths_parts(word)
        escaped = "".join(f"${part}$" if index % 2 else plain(part) for index, part in enumerate(parts))
        if lines and shown_length(f"{lines[-1]} {escaped}") <= letters:
            lines[-1] += f" {escaped}"
        else:
            lines.append(escaped)
    return "\n".join(lines)


def shown_length(line: str) -> int:
    """Return about how many letters wide a line of escaped text is, with any maths in it set."""
    parts = maths_parts(line)
    maths = re.sub(r"\\[a-zA-Z]+", "x", "".join(parts[1::2]))
    return len("".join(parts[::2])) + len(re.sub(r"[{}^_ ]", "", maths)) + len(re.findall("[-+=]", maths))


@cache
def installed_fonts() -> list[str]:
    from matplotlib.font_manager import fontManager

    return [family for family in _FONTS if family in fontManager.get_font_names()]


@cache
def _can_draw(letter: str) -> bool:
    """Return whether the character is a newline, or is printable and in one of our installed fonts."""
    from matplotlib.font_manager import FontProperties, findfont, get_font

    if letter.isascii() or not letter.isprintable():
        return letter.isprintable() or letter == "\n"
    fonts = (get_font(findfont(FontProperties(family=[family]))) for family in installed_fonts())
    return any(font.get_char_index(ord(letter)) for font in fonts)
