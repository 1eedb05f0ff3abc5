"""Render numbers, and a table of strings, as plain text, HTML, Markdown and LaTeX."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from html import escape
from itertools import repeat
from textwrap import fill

import numpy as np

MAX_DECIMALS = 6
LATEX_ESCAPES = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {character: f"{{{character}}}" for character in "[]*`"}  # inert after \\ and in ligatures
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "−": "$-$"}
)


def format_estimate(value: float, standard_error: float = 0.0) -> str:
    """Return `value` to the digits that `standard_error` supports, or to four if that is 0."""
    if np.isnan(value):
        return "-"
    if not standard_error > 0:
        return f"{value:z.4g}" if not 1e4 <= abs(value) < 1e7 else f"{value:.0f}"
    standard_error = max(standard_error, 2e-6 * abs(value))  # so that at most 7 digits are shown
    decimals = 1 - int(np.ceil(np.log10(standard_error / 2)))
    exponent = int(np.floor(np.log10(max(abs(value), standard_error))))
    if decimals <= MAX_DECIMALS and exponent < 7:
        return f"{value:z.{max(decimals, 0)}f} ± {standard_error:.{max(decimals, 0)}f}"
    scale, decimals = 10.0**exponent, max(decimals + exponent, 0)
    return f"({value / scale:z.{decimals}f} ± {standard_error / scale:.{decimals}f})e{exponent:+03}"


def format_percentage(percentage: float, standard_error: float = 0.0) -> str:
    """Return a percentage to one decimal, or to as many more as its first two digits need."""
    if not np.isfinite(percentage):
        return "-"
    if standard_error > 0:
        return f"{format_estimate(percentage, standard_error)}%"
    return f"{percentage:z{'.1f' if 0.95 <= abs(percentage) < 1e6 else '.2g'}}%"


def format_distinct(values: Sequence[float]) -> dict[float, str]:
    """Return a different label for each value. A value of up to 8 digits keeps them all."""
    for digits in range(4, 18):
        labels = {
            x: f"{x:z.{8 if float(f'{x:.8g}') == x and digits < 8 else digits}g}" for x in values
        }
        if len(set(labels.values())) == len(labels):
            break
    return labels


def _format_latex_number(text: str) -> str:
    if text in ("", "-"):
        return text * 2
    number = re.sub(r"e([+-]\d+)", lambda match: rf" \times 10^{{{int(match[1])}}}", text)
    for plain, latex in ("±", r"\pm"), ("%", r"\%"), ("inf", r"\infty"), (" exact", "$ exact$"):
        number = number.replace(plain, latex)
    return f"${number}$".removesuffix("$$")


def _escape_markdown(text: str) -> str:
    return re.sub(r"[\\`*_{}\[\]<>|$&~^@]|:(?=\S)|(?<=www)\.", r"\\\g<0>", text)


def _escape_latex(text: str) -> str:
    return re.sub("-(?=-)", "-{}", text.translate(LATEX_ESCAPES))


def _render_elements(tag: str, texts: Iterable[str], alignments: Iterable[str]) -> str:
    # MathJax does not pair dollar signs that are in different elements.
    return "".join(
        f'<{tag} style="text-align: {alignment}; padding: 0.15em 0.45em'
        f'{"; white-space: nowrap" * (alignment == "right")}">'
        f"{escape(text).replace('$', '<span>$</span>')}</{tag}>"
        for text, alignment in zip(texts, alignments, strict=False)
    )


@dataclass(frozen=True)
class TextTable:
    """Unescaped strings. The first and last columns contain text, and the others numbers."""

    heading: list[str]
    header: list[str]
    body: list[list[str]]
    notes: list[str]

    def _get_alignments(self, left: str, right: str) -> list[str]:
        return [left, *[right] * (len(self.header) - 2), left]

    def render_text(self) -> str:
        columns = zip(self._get_alignments("<", ">"), self.header, *self.body, strict=True)
        template = "  ".join(f"{{:{side}{max(map(len, cells))}}}" for side, *cells in columns)
        return "\n".join([
            *(fill(line, 80) for line in self.heading),
            *(template.format(*row).rstrip() for row in [self.header, *self.body]),
            *(fill(note, 80) for note in self.notes),
        ])  # fmt: skip

    def render_html(self) -> str:
        alignments = self._get_alignments("left", "right")
        body = "".join(f"<tr>{_render_elements('td', row, alignments)}</tr>" for row in self.body)
        return (
            '<div class="tex2jax_ignore mathjax_ignore">'
            f"{_render_elements('div', self.heading, repeat('left'))}"
            '<div style="overflow-x: auto"><table>'
            f"<thead><tr>{_render_elements('th', self.header, alignments)}</tr></thead>"
            f"<tbody>{body}</tbody></table></div>"
            f"{_render_elements('div', self.notes, repeat('left'))}</div>"
        )

    def render_markdown(self) -> str:
        header, *body = (map(_escape_markdown, row) for row in [self.header, *self.body])
        rows = [header, self._get_alignments(":--", "--:"), *body]
        return "\n\n".join([
            f"{_escape_markdown('. '.join(self.heading))}.",
            "\n".join(f"| {' | '.join(row)} |" for row in rows),
            *(f"Note: {_escape_markdown(note)}" for note in self.notes),
        ])  # fmt: skip

    def render_latex(self) -> str:
        body = [
            " & ".join([_escape_latex(name), *map(_format_latex_number, numbers), verdict]) + r" \\"
            for name, *numbers, verdict in self.body
        ]
        return "\n".join([
            r"\begin{table}",
            rf"\caption{{{_escape_latex('. '.join(self.heading))}.}}",
            r"\smallskip\centering\footnotesize\setlength{\tabcolsep}{3pt}",
            r"\makebox[\linewidth]{%",  # so that a wide table extends equally into both margins
            rf"\begin{{tabular}}{{{''.join(self._get_alignments('l', 'r'))}}}",
            r"\hline",
            " & ".join(map(_escape_latex, self.header)) + r" \\",
            r"\hline",
            *body,
            r"\hline",
            r"\end{tabular}}",
            *(rf"\par\smallskip\raggedright {_escape_latex(note)}" for note in self.notes),
            r"\end{table}",
        ])  # fmt: skip
