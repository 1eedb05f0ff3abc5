"""Open a page in Chromium, and report its errors."""

import base64
import io
from functools import cache
from html.parser import HTMLParser
from pathlib import Path
from urllib.parse import unquote, urlsplit
from urllib.request import url2pathname

import numpy as np
from PIL import Image
from playwright.sync_api import expect

BOOK = Path(__file__).parents[2] / "book"
SITE = BOOK.parent / "_build" / "html"
DESKTOP_VIEWPORT, PHONE_VIEWPORT = {"width": 1280, "height": 900}, {"width": 390, "height": 844}

WAIT_FOR_LAYOUT = """async () => {
  await window.MathJax?.startup?.promise;
  for (const details of document.querySelectorAll("article details")) details.open = true;
  document.body.getBoundingClientRect();  // force a layout, which requests their fonts
  await document.fonts.ready;
  for (const _ of [1, 2]) await new Promise(requestAnimationFrame);  // let the page's scripts react
}"""

FIND_FORMULA_ERRORS = r"""() => {
  const selectAll = (selector) => [...document.querySelectorAll(selector)];
  const errors = [
    // MathJax renders an unknown command in red, and does not count it as an error.
    ...selectAll("mjx-merror, mtext[mathcolor=red]").map((e) => `broken formula: ${e.textContent}`),
    ...selectAll(".math:not(:has(mjx-container))")
      .map((e) => `unrendered formula: ${e.textContent}`),
  ];
  const texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
  while (texts.nextNode()) {
    const { data, parentElement } = texts.currentNode;
    const verbatim = parentElement.closest("pre, code, .sig, script, style, .math, mjx-container");
    if (!verbatim && /\$|\\[a-zA-Z(\[]|:::|:(math|doc):/.test(data))
      errors.push(`unrendered markup: ${data.trim()}`);
  }
  return errors;
}"""

FIND_IMAGE_ERRORS = """() => [...document.querySelectorAll("article img")]
  .filter((image) => !image.naturalWidth || !image.alt || image.alt.endsWith(".png"))
  .map((image) => `image is missing or has no alt text: ${image.src.slice(0, 100)}`)"""

FIND_LOW_RESOLUTION_IMAGES = """() => [...document.querySelectorAll("article img")]
  .filter((image) => image.naturalWidth < 1.9 * image.clientWidth)
  .map((image) => `low resolution: ${image.alt}`)"""

FIND_MISSING_CAPTIONS = """() => [...document.querySelectorAll(".cell_output img")]
  .filter((image) => !image.closest("figure")?.querySelector("figcaption")?.checkVisibility())
  .map((image) => `no caption: ${image.alt}`)"""

# The build gives a cell this tag if a curve leaves its axes, in any frame of a slider too.
FIND_UNMENTIONED_CLIPPING = r"""() => [...document.querySelectorAll(".tag_clipped-curve")]
  .map((cell) => cell.querySelector("figcaption")?.textContent ?? "")
  .filter((caption) => !/\b(leaves?|beyond|below|top of) the axes\b/.test(caption))
  .map((caption) => `caption does not say that a curve leaves the axes: ${caption}`)"""

FIND_OVERFLOWING_TABLES = """() => [
  ...document.querySelectorAll(".pst-scrollable-table-container, .text_html :has(> table)"),
]
  .filter((element) => element.scrollWidth > element.clientWidth + 1)
  .map((element) => `table overflows at ${innerWidth} px: ${element.textContent.slice(0, 80)}`)"""

FIND_WRAPPED_NUMBERS = r"""() => [...document.querySelectorAll(".cell_output td")]
  .filter((cell) => {
    const range = new Range();
    range.selectNodeContents(cell);
    const lineCount = new Set([...range.getClientRects()].map((line) => line.top)).size;
    return /^[-−+\d.,%±\s]+$/.test(cell.textContent) && lineCount > 1;
  })
  .map((cell) => `wrapped number at ${innerWidth} px: ${cell.textContent}`)"""

FIND_BAD_FORMULA_BREAKS = """() => [...document.querySelectorAll("span.math mjx-math > * + mjx-mo")]
  .filter((symbol) => symbol.querySelector(".mjx-c29, .mjx-c2C, .mjx-c5D, .mjx-c7D"))  // ) , ] }
  .filter((symbol) => {
    const previous = symbol.previousElementSibling.getBoundingClientRect();
    return symbol.getBoundingClientRect().left < previous.right - 10;
  })
  .map((symbol) => `line starts with a closing symbol: ${symbol.closest(".math").textContent}`)"""

FIND_DUPLICATE_IDS = """() => [...document.querySelectorAll("[id]")]
  .filter((element) => document.getElementById(element.id) !== element)
  .map((element) => `duplicate id: ${element.id}`)"""

FIND_CLIPPED_ELEMENTS = """() => [...document.querySelectorAll("article *:not(mjx-container *)")]
  .filter((element) => element.scrollWidth > element.clientWidth + 1)
  .filter((element) => getComputedStyle(element).overflowX !== "visible")
  .filter((element) => !getComputedStyle(element, "::before").content.includes("scroll"))
  .map((element) => `clipped at ${innerWidth} px: ${element.textContent.slice(0, 80)}`)"""

FIND_OVERFLOWING_CODE = """() => [...document.querySelectorAll(".cell_input pre")]
  .filter((element) => element.scrollWidth > element.clientWidth + 1)
  .map((element) => `code overflows: ${element.textContent.slice(0, 80)}`)"""

# The theme clips some elements, so the article can be too wide while the window does not scroll.
FIND_PAGE_OVERFLOW = """() => [document.documentElement, ...document.querySelectorAll("article")]
  .filter((element) => element.scrollWidth > element.clientWidth + 1)
  .map((element) => `horizontal scrolling: ${element.tagName} is ${element.scrollWidth} px wide`)"""


class IdParser(HTMLParser):
    def __init__(self):
        super().__init__()
        self.ids = {""}

    def handle_starttag(self, tag, attributes):
        self.ids.add(dict(attributes).get("id"))


@cache
def read_ids(path):
    parser = IdParser()
    parser.feed(path.read_text("utf-8"))
    return parser.ids


def find_broken_links(page):
    """Links to other sites are skipped: the test runs with no network."""
    for link in set(page.eval_on_selector_all("a[href]", "links => links.map((a) => a.href)")):
        url = urlsplit(link)
        if url.scheme == "file":
            path = Path(url2pathname(url.path))
            if not path.is_file() or (url.fragment and unquote(url.fragment) not in read_ids(path)):
                yield f"broken link: {link}"


def find_unresponsive_sliders(page):
    """Move each input from end to end with the keyboard; its figure and label must follow."""
    for slider in page.locator(".paperlib-slider").all():
        image = slider.locator("img")
        for control in slider.locator("label").all():
            states = []
            for key in ("Home", "End"):
                control.locator("input").press(key)
                image.evaluate("image => image.decode()")
                states.append((image.get_attribute("src"), control.locator("output").inner_text()))
            if any(first == last for first, last in zip(*states, strict=True)):
                yield f"unresponsive slider: {control.inner_text()}"
            control.locator("input").evaluate(
                """input => {
                  input.value = input.defaultValue;
                  input.dispatchEvent(new Event("input", { bubbles: true }));
                }"""
            )


def find_cropped_sliders(page):
    """A dark pixel on the edge of a frame means that its content is cropped."""
    for slider in page.locator(".paperlib-slider").all():
        alt = slider.locator("img").get_attribute("alt")
        for number, frame in enumerate(slider.get_attribute("data-frames").split()):
            image = Image.open(io.BytesIO(base64.b64decode(frame.partition(",")[2])))
            grey = np.asarray(image.convert("L"))
            if min(grey[[0, -1]].min(), grey[:, [0, -1]].min()) < 160:
                yield f"cropped slider, frame {number}: {alt}"


def open_page(page, name):
    page.goto(f"{SITE.as_uri()}/{name}")
    page.evaluate("() => window.MathJax?.startup?.promise")


def assert_in_viewport(page, selector):
    """Wait until the formulas are typeset, since that can move the element."""
    element = page.locator(selector).first
    element.wait_for()
    page.wait_for_load_state()
    page.evaluate("async () => { await MathJax.startup.promise; await document.fonts.ready }")
    expect(element).to_be_in_viewport(timeout=10_000)


def find_page_errors(page, path):
    errors = []

    def block_request(route):
        errors.append(f"external request: {route.request.url}")
        route.abort()

    def record_console_error(message):
        if message.type == "error":
            errors.append(f"console error: {message.text} {message.location['url']}")

    page.route(lambda url: not url.startswith("file:"), block_request)
    page.on("console", record_console_error)
    page.on("pageerror", lambda error: errors.append(f"console error: {error}"))
    page.goto(path.as_uri())
    page.evaluate(WAIT_FOR_LAYOUT)
    for script in (
        FIND_FORMULA_ERRORS,
        FIND_IMAGE_ERRORS,
        FIND_LOW_RESOLUTION_IMAGES,
        FIND_DUPLICATE_IDS,
        FIND_OVERFLOWING_CODE,
        FIND_CLIPPED_ELEMENTS,
        FIND_PAGE_OVERFLOW,
        FIND_MISSING_CAPTIONS,
        FIND_UNMENTIONED_CLIPPING,
        FIND_OVERFLOWING_TABLES,
    ):
        errors.extend(page.evaluate(script))
    errors.extend(
        [*find_broken_links(page), *find_unresponsive_sliders(page), *find_cropped_sliders(page)]
    )
    page.set_viewport_size(PHONE_VIEWPORT)
    page.evaluate(WAIT_FOR_LAYOUT)
    for script in (
        FIND_CLIPPED_ELEMENTS,
        FIND_PAGE_OVERFLOW,
        FIND_WRAPPED_NUMBERS,
        FIND_BAD_FORMULA_BREAKS,
    ):
        errors.extend(page.evaluate(script))
    return errors
