"""Takes the pictures of `stepsight serve` in docs/images, on the example guide with the real model."""

import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from PIL import Image, ImageOps
from playwright.sync_api import sync_playwright

from stepsight import place, read
from stepsight.api.demo import EXAMPLE, GUIDE, VIDEO

IMAGES = Path(__file__).parents[1] / "docs" / "images"
PICTURES = {"serve.png": ["photos"], "serve-video.png": [VIDEO, "--assets", "img"], "serve-replace.png": ["retakes"]}


def illustrate_and_retake(folder):
    """Mirrored copies stand in for retakes."""
    place(folder / GUIDE, folder / "photos", write=True)
    (folder / "retakes").mkdir()
    for number, step in enumerate(next(iter(read(folder / GUIDE))).steps[:3], 1):
        with Image.open(step.photos[0].path) as photo:
            ImageOps.mirror(photo).save(folder / "retakes" / f"retake-{number}.jpg")


def take(browser, folder, name):
    command = [sys.executable, "-m", "stepsight", "serve", GUIDE, *PICTURES[name], "--no-browser"]
    with subprocess.Popen(command, cwd=folder, stderr=subprocess.PIPE, text=True) as server:
        try:
            url = next(found[1] for line in server.stderr if (found := re.search(r"Serving .* at (\S+)", line)))
            tab = browser.new_page(viewport={"width": 1120, "height": 675})
            tab.goto(url, wait_until="networkidle")
            if name == "serve-replace.png":
                tab.get_by_role("button", name="Replace").first.click()
                tab.wait_for_function("() => [...document.querySelectorAll('#replacing img')].every(i => i.complete)")
            tab.screenshot(path=IMAGES / name)
        finally:
            server.terminate()


def main():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for name in sys.argv[1:] or PICTURES:
            with tempfile.TemporaryDirectory() as folder:
                shutil.copytree(EXAMPLE, folder, dirs_exist_ok=True)
                if "retakes" in PICTURES[name]:
                    illustrate_and_retake(Path(folder))
                take(browser, folder, name)


if __name__ == "__main__":
    main()
