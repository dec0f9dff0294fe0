"""Takes the pictures of `stepsight serve` in docs/images, on the example guide with the real model."""

import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

from stepsight.api.demo import EXAMPLE, GUIDE, VIDEO

IMAGES = Path(__file__).parents[1] / "docs" / "images"
PICTURES = {"serve.png": ["photos"], "serve-video.png": [VIDEO, "--assets", "img"]}


def take(browser, folder, name):
    command = [sys.executable, "-m", "stepsight", "serve", GUIDE, *PICTURES[name], "--no-browser"]
    with subprocess.Popen(command, cwd=folder, stderr=subprocess.PIPE, text=True) as server:
        try:
            url = next(found[1] for line in server.stderr if (found := re.search(r"Serving .* at (\S+)", line)))
            tab = browser.new_page(viewport={"width": 1120, "height": 675})
            tab.goto(url, wait_until="networkidle")
            tab.screenshot(path=IMAGES / name)
        finally:
            server.terminate()


def main():
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        shutil.copytree(EXAMPLE, folder, dirs_exist_ok=True)
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for name in sys.argv[1:] or PICTURES:
            take(browser, folder, name)


if __name__ == "__main__":
    main()
