"""Retakes docs/images/explain.png from the example guide. Needs Chromium."""

import os
import shutil
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

from stepsight.api.demo import EXAMPLE
from stepsight.api.explain import explain

PICTURE = Path(__file__).resolve().parents[1] / "docs" / "images" / "explain.png"
PHOTOS = [f"photos/photo-{letter}.jpg" for letter in "ebhagcf"]  # all but the stray one

os.chdir(EXAMPLE)  # so that the page names the photos by short paths
with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
    page = explain("pancakes.md", PHOTOS, output=Path(folder, "page.html"), model="tmeg")
    tab = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page(
        viewport={"width": 1500, "height": 900}
    )
    tab.goto(page.as_uri())
    tab.add_style_tag(content=".graph { margin: 0 -20px; padding: 1px 20px 20px }")
    tab.locator(".graph").screenshot(path=PICTURE)
