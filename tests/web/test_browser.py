import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from camera import PAGE, photos_by_step
from playwright.sync_api import Error, expect, sync_playwright
from videos import stays, write_video


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        try:
            yield playwright.chromium.launch(executable_path=shutil.which("chromium"))
        except Error:
            pytest.skip("needs Chromium: install it, or run `playwright install chromium`")


@pytest.fixture
def tab(browser):
    tab, problems = browser.new_page(viewport={"width": 1280, "height": 1100}), []
    tab.on("pageerror", lambda error: problems.append(error))
    tab.on("request", lambda request: request.url.startswith("http://127.0.0.1:") or problems.append(request.url))
    expect.set_options(timeout=30_000)
    yield tab
    tab.close()
    assert not problems


def card(tab, name):
    return tab.locator(".card", has_text=name)


def names_at(tab, step):
    return tab.locator(f'.step[data-step="{step}"] .name')


def save(tab):
    tab.get_by_role("button", name="Save").click()
    expect(tab.locator("#save")).to_have_text("Saved")


def test_drag_undo_and_save(guide, serve, tab):
    tab.goto(serve())
    card(tab, "c.jpg").drag_to(tab.locator('.step[data-step="1"] .words'))
    expect(names_at(tab, 1)).to_have_text(["c.jpg", "d.jpg"])
    expect(card(tab, "c.jpg").locator(".badge")).to_have_text("Pinned")
    card(tab, "a.jpg").drag_to(tab.locator('.step[data-step="0"] .words'))
    expect(names_at(tab, 0)).to_have_text(["a.jpg", "b.jpg"])
    tab.get_by_role("button", name="Undo").click()
    expect(names_at(tab, 2)).to_have_text(["a.jpg"])
    assert guide.read_text() == PAGE
    save(tab)
    assert photos_by_step(guide) == [["b.jpg"], ["c.jpg", "d.jpg"], ["a.jpg"]]


def test_the_keyboard_starts_at_the_doubtful_photo(guide, serve, tab):
    guide.write_text(PAGE.replace("Let it dry", "Add blue dots").replace("green", "white") + "\nAdd no green.\n")
    guide.with_name("roll").joinpath("d.jpg").unlink()
    tab.goto(serve())
    expect(tab.locator(".doubt img")).to_have_attribute("alt", "a.jpg")
    for key in ("n", "Delete", "ArrowUp", "ArrowUp", "ArrowUp", "Control+z", "Control+s"):
        tab.keyboard.press(key)
    expect(tab.locator("#save")).to_have_text("Saved")
    expect(tab.locator(".doubt")).to_have_count(0)
    assert photos_by_step(guide) == [["b.jpg"], ["a.jpg"], []]


def test_at_phone_width_a_menu_moves_a_photo_and_markup_stays_text(guide, serve, tab):
    markup = "<img src=x onerror=alert(1)>"
    guide.write_text(PAGE.replace("top red", f"top red `{markup}`"))
    guide.with_name("roll").joinpath("c.jpg").rename(guide.with_name("roll") / f"{markup}.jpg")
    tab.set_viewport_size({"width": 360, "height": 700})
    tab.goto(serve())
    expect(tab.locator(".step h2").first).to_have_text(f"Paint the top red {markup}")
    menu = card(tab, markup).locator("select")
    menu.focus()
    menu.select_option(label="2. Paint the middle green")
    expect(card(tab, markup).locator(".badge")).to_have_text("Pinned")
    assert tab.locator('img[src="x"]').count() == 0
    assert tab.evaluate("document.documentElement.scrollWidth") == 360
    save(tab)
    assert f"{markup}.jpg" in photos_by_step(guide)[1]


def test_a_page_edited_meanwhile_is_offered_to_be_read_again(guide, serve, tab):
    tab.goto(serve())
    expect(names_at(tab, 0)).to_have_text(["b.jpg"])
    guide.write_text(edited := PAGE.replace("wide", "narrow"))
    tab.get_by_role("button", name="Save").click()
    expect(tab.get_by_role("alert")).to_contain_text("changed on disk")
    assert guide.read_text() == edited
    tab.get_by_role("button", name="Read it again").click()
    expect(tab.locator(".step p").first).to_have_text("Use the narrow brush.")
    save(tab)
    assert "narrow" in guide.read_text() and photos_by_step(guide) == [["b.jpg"], ["d.jpg"], ["a.jpg"]]


def film_at(tab, step):
    return tab.locator(f'.step[data-step="{step}"] .film')


def times_by_step(guide):
    return [[name.split("-")[-2] for name in names] for names in photos_by_step(guide)]


def test_from_a_video_to_a_saved_page_with_the_mouse(guide, tab):
    video = write_video(guide.with_name("job.mp4"), stays(("red", 6), ("yellow", 2), ("green", 4), ("blue", 2)))
    options = ["--assets", guide.with_name("img"), "--no-browser", "--model", "fakes:ColourModel"]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join([str(Path(__file__).parents[1]), *sys.path])}
    command = [sys.executable, "-m", "stepsight", "serve", guide, video, *options]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=environment) as server:
        try:
            tab.goto(next(line for line in server.stderr if line.startswith("Serving")).split()[3])
            expect(tab.locator("#summary")).to_contain_text("3 of 3 stills")
            film_at(tab, 0).locator(".frame").first.click()
            expect(film_at(tab, 0).locator(".name")).to_have_text("job.mp4 at 0:01.7")
            film_at(tab, 1).get_by_role("slider").fill("35")
            expect(film_at(tab, 1).locator(".badge")).to_have_text("Pinned")
            film_at(tab, 2).get_by_role("button", name="Leave out").click()
            film_at(tab, 0).locator(".still img").click()
            expect(tab.locator("#zoom img")).to_have_js_property("naturalWidth", 160)
            tab.keyboard.press("Escape")
            save(tab)
        finally:
            server.terminate()
    assert times_by_step(guide) == [["0m01s750"], ["0m08s750"], []]


def test_keys_pick_frames_and_give_a_still_to_a_step_that_was_not_found(guide, serve, tab):
    video = write_video(guide.with_name("job.mp4"), stays(("red", 4), ("yellow", 2), ("blue", 2)))
    tab.set_viewport_size({"width": 360, "height": 700})
    tab.goto(serve(guide.with_name("img"), video))
    expect(film_at(tab, 1).locator(".badge")).to_have_text("Not found")
    tab.keyboard.press("ArrowDown")
    expect(film_at(tab, 0).locator(".still")).to_be_focused()
    for key in ("ArrowLeft", "Shift+ArrowLeft", "ArrowDown", "Enter", "ArrowDown", "Delete", "Control+z", "Control+s"):
        tab.keyboard.press(key)
    expect(tab.locator("#save")).to_have_text("Saved")
    assert tab.evaluate("document.documentElement.scrollWidth") == 360
    assert times_by_step(guide) == [["0m01s500"], ["0m05s500"], ["0m07s750"]]
