import os
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest
from camera import PAGE, photos_by_step, scene
from PIL import Image
from playwright.sync_api import Error, expect, sync_playwright
from videos import stays, write_video

from stepsight import check


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        try:
            yield playwright.chromium.launch(executable_path=shutil.which("chromium"))
        except Error:
            pytest.skip("chromium is not installed; `playwright install chromium` does too")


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
    tab.get_by_role("button", name="Save", exact=True).click()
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


def test_an_edit_in_an_editor_shows_by_itself_and_an_older_buffer_takes_saved_away(guide, serve, tab):
    tab.goto(serve())
    save(tab)
    guide.write_text(PAGE.replace("wide", "narrow"))
    expect(tab.locator(".step p").first).to_have_text("Use the narrow brush.")
    expect(tab.locator("#notices")).to_contain_text("no longer has 3 pictures")
    save(tab)
    assert "narrow" in guide.read_text() and photos_by_step(guide) == [["b.jpg"], ["d.jpg"], ["a.jpg"]]


def test_a_tab_that_has_not_seen_another_tabs_pin_saves_nothing_and_catches_up(guide, serve, tab, browser):
    url = serve()
    tab.add_init_script("document.hasFocus = () => false; addEventListener = () => {};")
    tab.goto(url)
    expect(names_at(tab, 2)).to_have_text(["a.jpg"])
    with browser.new_page() as other:
        other.goto(url)
        card(other, "a.jpg").get_by_role("button", name="Leave out").click()
        expect(names_at(other, 2)).to_have_count(0)
    tab.get_by_role("button", name="Save").click()
    expect(tab.get_by_role("alert")).to_contain_text("That was not done")
    expect(names_at(tab, 2)).to_have_count(0)
    assert guide.read_text() == PAGE


def two_doubts(guide):
    guide.write_text("1. Paint it red and blue.\n2. Paint it red and blue again.\n3. Paint it red again.\n")


def test_a_double_click_in_the_doubtful_list_pins_one_photo(guide, serve, tab):
    two_doubts(guide)
    tab.goto(serve())
    expect(tab.locator(".doubt")).to_have_count(2)
    tab.locator(".doubt button").first.hover()
    for count in (1, 2):
        tab.mouse.down(click_count=count)
        tab.mouse.up(click_count=count)
        expect(tab.locator(".card.pinned")).not_to_have_count(0)
    save(tab)
    expect(tab.locator(".card.pinned")).to_have_count(1)


@pytest.mark.parametrize(("in_order", "first"), [(False, "b.jpg"), (True, "a.jpg")])
def test_the_doubtful_list_of_an_ordered_roll_starts_at_the_top(guide, serve, tab, in_order, first):
    guide.write_text("".join(f"1. Paint part {n} {colour}.\n" for n, colour in enumerate(["blue"] * 2 + ["red"] * 4)))
    tab.goto(serve(in_order=in_order))
    expect(tab.locator(".doubt")).to_have_count(2)
    expect(tab.locator(".doubt img").first).to_have_attribute("alt", first)


def test_the_step_menu_names_the_procedures(guide, serve, tab):
    steps = "1. Paint it red.\n2. Paint it blue.\n3. Let it dry.\n"
    guide.write_text(f"# Toys\n\n## A kite\n\n{steps}\n## A boat\n\n{steps}")
    tab.goto(serve())
    menu = card(tab, "c.jpg").locator("select")
    menu.focus()
    expect(menu.locator('optgroup[label="A boat"] option')).to_have_count(3)
    menu.select_option(index=5)
    save(tab)
    assert photos_by_step(guide)[5] == ["c.jpg"]


def drag_over(tab, start, end):
    box = tab.locator("#canvas").bounding_box()
    for (x, y), press in ((start, tab.mouse.down), (end, tab.mouse.up)):
        tab.mouse.move(box["x"] + x * box["width"], box["y"] + y * box["height"])
        press()


def test_a_picture_is_cropped_boxed_and_covered_by_hand(guide, serve, tab):
    Image.new("RGB", (400, 200), "white").save(guide.with_name("form.png"))
    guide.write_text(PAGE.replace("brush.\n", "brush.\n\n![The form](form.png)\n"))
    tab.goto(serve(photos=[], assets=guide.with_name("img")))
    card(tab, "form.png").get_by_role("button", name="Edit").click()
    expect(tab.locator("#canvas img")).to_have_js_property("naturalWidth", 400)
    drag_over(tab, (0.5, 0.5), (-0.1, -0.1))
    tab.get_by_role("button", name="Box a control").click()
    drag_over(tab, (0.05, 0.1), (0.2, 0.3))
    tab.get_by_role("button", name="Cover").click()
    drag_over(tab, (0.3, 0.1), (0.45, 0.3))
    drag_over(tab, (0.01, 0.01), (0.49, 0.49))
    tab.get_by_role("button", name="Take back").click()
    tab.get_by_role("button", name="Apply").click()
    save(tab)
    copy = Image.open(guide.with_name("img") / photos_by_step(guide)[0][0])
    assert copy.size == pytest.approx((200, 100), abs=1)
    assert [copy.getpixel((x, 40)) for x in (18, 50, 150)] == [(229, 50, 45), (255, 255, 255), (0, 0, 0)]


def stepsight(*arguments):
    environment = os.environ | {"PYTHONPATH": os.pathsep.join([str(Path(__file__).parents[1]), *sys.path])}
    command = [sys.executable, "-m", "stepsight", *arguments, "--model", "fakes:ColourModel"]
    return subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=environment)


@contextmanager
def command_in(tab, *arguments):
    with stepsight("serve", *arguments, "--no-browser") as server:
        try:
            tab.goto(next(line for line in server.stderr if line.startswith("Serving")).split()[3])
            yield server
        finally:
            server.terminate()


def test_from_a_finding_to_a_replaced_picture(guide, tab):
    page = PAGE
    for number, (end, colour) in enumerate({"brush.": "red", "dry.": "green", "up.": "blue"}.items(), 1):
        scene(colour, number).save(guide.with_name(f"{number}.png"))
        page = page.replace(end, f'{end}\n\n![Coat {number}]({number}.png "Still wet")')
    guide.write_text(page)
    shutil.copy(guide.with_name("1.png"), guide.with_name("2.png"))
    guide.with_name("retakes").mkdir()
    (finding,) = check(guide, model="fakes:ColourModel")
    assert (finding.step, finding.photo) == (2, "2.png")

    with command_in(tab, finding.file, guide.with_name("retakes")) as server:
        expect(tab.locator("#save")).to_have_text("Saved")
        scene("green", 2).save(guide.with_name("retake.png"))
        guide.with_name("retake.png").rename(guide.with_name("retakes") / "new.png")
        expect(card(tab, "new.png")).to_be_visible()
        card(tab, finding.photo).get_by_role("button", name="Replace").click()
        expect(tab.locator(".versions figcaption")).to_have_text(["Old: 2.png", "New: new.png"])
        tab.get_by_role("dialog").get_by_role("button", name="Replace").click()
        for image in (".old", ".new"):
            expect(card(tab, "2.png → new.png").locator(image)).to_have_js_property("naturalWidth", 320)
        save(tab)
        server.terminate()
        expect(tab.get_by_role("alert")).to_contain_text("no longer running")
    assert guide.read_text() == page.replace("(2.png", "(retakes/new.png")
    assert guide.with_name("2.png").exists() and not check(guide, model="fakes:ColourModel")


def film_at(tab, step):
    return tab.locator(f'.step[data-step="{step}"] .film')


def times_by_step(guide):
    return [[name.split("-")[-2] for name in names] for names in photos_by_step(guide)]


def test_from_a_video_to_a_saved_page_with_the_mouse(guide, tab):
    video = write_video(guide.with_name("job.mp4"), stays(("red", 6), ("yellow", 2), ("green", 4), ("blue", 2)))
    with command_in(tab, guide, video, "--assets", guide.with_name("img")):
        expect(tab.locator("#summary")).to_contain_text("3 of 3 stills")
        film_at(tab, 0).locator(".frame").first.click()
        expect(film_at(tab, 0).locator(".name")).to_have_text("job.mp4 at 0:01.7")
        film_at(tab, 1).get_by_role("slider").fill("35")
        expect(film_at(tab, 1).locator(".badge")).to_have_text("Pinned")
        film_at(tab, 2).get_by_role("button", name="Leave out").click()
        film_at(tab, 0).locator(".still .new").click()
        expect(tab.locator("#zoom img")).to_have_js_property("naturalWidth", 160)
        tab.keyboard.press("Escape")
        save(tab)
    assert times_by_step(guide) == [["0m01s750"], ["0m08s750"], []]


def test_keys_pick_frames_and_give_a_still_to_a_step_that_was_not_found(guide, serve, tab):
    video = write_video(guide.with_name("job.mp4"), stays(("red", 4), ("yellow", 2), ("blue", 2)))
    tab.set_viewport_size({"width": 360, "height": 700})
    tab.goto(serve(assets=guide.with_name("img"), video=video))
    expect(film_at(tab, 1).locator(".badge")).to_have_text("Not found")
    tab.keyboard.press("ArrowDown")
    expect(film_at(tab, 0).locator(".still")).to_be_focused()
    for key in ("ArrowLeft", "Shift+ArrowLeft", "ArrowDown", "Enter", "ArrowDown", "Delete", "Control+z", "Control+s"):
        tab.keyboard.press(key)
    expect(tab.locator("#save")).to_have_text("Saved")
    assert tab.evaluate("document.documentElement.scrollWidth") == 360
    frame = film_at(tab, 0).locator(".frame").first
    assert frame.bounding_box()["width"] > 70 and frame.locator("span").is_visible()
    assert times_by_step(guide) == [["0m01s500"], ["0m05s500"], ["0m07s750"]]
