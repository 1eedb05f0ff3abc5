"""The two PDFs, and printing from the browser."""

import io
import re
import shutil
import subprocess

import numpy as np
import pytest
from claim_list import ERRATA, read_checks, read_claims
from page_checks import BOOK, SITE, open_page
from PIL import Image

BOOK_PDF, ERRATA_PDF = (
    SITE / f"downloads/{name}.pdf" for name in ("improving-on-the-mle", "errata")
)

pytestmark = pytest.mark.skipif(not shutil.which("pdftotext"), reason="needs Poppler's tools")
requires_pdfs = pytest.mark.skipif(not (SITE.parent / "latex").exists(), reason="needs `make pdf`")


def extract_text(pdf):
    return subprocess.check_output(["pdftotext", "-layout", pdf, "-"], encoding="utf-8")


def assert_no_entry_is_split(pdf):
    """On each page, encode each label and each mark as one character."""
    errata = {claim.id for claim in read_claims(BOOK).values() if claim.verdict in ERRATA}
    parts = re.compile(
        r"^ *(?:(A)s printed$|(C)orrect$|Counter(e)xample$|([✓✗]) |(E)ditorial:)", re.M
    )
    entries = extract_text(pdf).partition("Wrong as printed\n")[2]
    pages = ["".join(map("".join, parts.findall(page))) for page in entries.split("\f")]
    assert all(re.fullmatch("(ACe([✓✗]+|E))*", page) for page in pages), pages
    checks = [check for check in read_checks(BOOK) if check.claim in errata]
    assert len("".join(pages).replace("E", "")) == 3 * len(errata) + len(checks)


def test_errata_print_unsplit_and_dark_on_white_from_the_dark_theme(page, tmp_path):
    page.emulate_media(color_scheme="dark")
    open_page(page, "book/errata.html")
    page.pdf(path=tmp_path / "errata.pdf", format="A4")
    assert_no_entry_is_split(tmp_path / "errata.pdf")
    image = subprocess.check_output(["pdftoppm", "-l", "1", "-gray", tmp_path / "errata.pdf"])
    grey = np.asarray(Image.open(io.BytesIO(image)))
    assert np.median(grey) > 240
    assert np.quantile(grey, 0.01) < 70
    assert page.evaluate("document.documentElement.dataset.theme") == "dark"


def test_printed_claims_name_their_filter(page, tmp_path):
    open_page(page, "book/claims.html?verdict=verdict-wrong&section=section-3")
    page.pdf(path=tmp_path / "claims.pdf", format="A4")
    text = extract_text(tmp_path / "claims.pdf")
    assert "claims shown: wrong as printed, Section 3" in text
    assert "poisson-gap" in text.rpartition("claims shown")[2]


@requires_pdfs
def test_pdf_omits_the_api_and_the_timings():
    lines = {line.strip() for line in extract_text(BOOK_PDF).splitlines()}
    assert {"Limits", "Accuracy", "Glossary"} <= lines
    assert not {"The library", "Speed", "Speed of regression"} & lines


@requires_pdfs
def test_errata_sheet_splits_no_entry():
    assert_no_entry_is_split(ERRATA_PDF)


@requires_pdfs
def test_pdf_has_every_figure_and_check():
    pages = "".join(path.read_text("utf-8") for path in SITE.glob("book/*.html"))
    listing = subprocess.check_output(["pdfimages", "-list", BOOK_PDF], text=True)
    kinds = [row.split()[2] for row in listing.splitlines()[2:]]
    assert kinds.count("image") == pages.count("<figure")
    chapters = extract_text(BOOK_PDF).rpartition("The paper, equation by equation\n")[0]
    assert len(re.findall("^ *[✓✗] ", chapters, re.M)) >= len(read_checks(BOOK))


@requires_pdfs
@pytest.mark.parametrize("pdf", [BOOK_PDF, ERRATA_PDF], ids=lambda path: path.stem)
def test_nothing_overflows_the_margin(pdf):
    log = (SITE.parent / "latex" / pdf.name).with_suffix(".log").read_text("utf-8", "replace")
    excesses = re.findall(r"Overfull \\[hv]box \(([\d.]+)pt.*", log)
    assert [points for points in map(float, excesses) if points > 20] == []


@requires_pdfs
def test_front_page_links_to_both(page):
    open_page(page, "book/index.html")
    for pdf in (BOOK_PDF, ERRATA_PDF):
        assert page.locator(f"article a[href='../downloads/{pdf.name}']").count() == 1
