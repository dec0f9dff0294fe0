"""No correction is lost, and any picture of the page can be edited."""

import io

import numpy as np
import pytest
from camera import PAGE, photos_by_step, scene
from fakes import colour_photo
from PIL import Image
from tabs import Tab, start_app
from videos import stays, write_video

import stepsight

ILLUSTRATED = PAGE.replace("brush.\n", 'brush.\n\n![The top](old/red.png "Wet")\n').replace(
    "dry.\n", "dry.\n\n![The middle](old/green.png)\n"
)


def edit(guide, old, new):
    assert old in guide.read_text()
    guide.write_text(guide.read_text().replace(old, new))


def on_disk(guide):
    return [sorted(names) for names in photos_by_step(guide)]


def file_at(guide, step):
    return next(iter(stepsight.read(guide))).steps[step].photos[0].path


@pytest.fixture
def illustrated(guide):
    for colour in ("red", "green"):
        colour_photo(guide.with_name("old") / f"{colour}.png", colour)
    guide.write_text(ILLUSTRATED)
    return guide


@pytest.fixture
def film(guide):
    video = write_video(guide.with_name("job.mp4"), stays(("red", 3), ("green", 3), ("blue", 2)))
    return {"assets": guide.with_name("img"), "video": video}


def test_a_pin_moves_the_other_photos(guide, monkeypatch):
    monkeypatch.setattr("stepsight.models.base._COVER", 3.0)  # a model that is sure that each step has a photo
    guide.write_text("1. Paint it red first.\n2. Paint it red again.\n")
    scene("red", 1).save(guide.with_name("roll") / "a.jpg")
    tab = Tab.of(guide)
    assert tab.pin("a.jpg", "first").by_step == [["a.jpg"], ["b.jpg"]]
    assert tab.pin("a.jpg", "again").by_step == [["b.jpg"], ["a.jpg"]]


def test_saved_photos_can_be_corrected_after_the_page_was_edited(guide):
    tab = Tab.of(guide).do("save")
    tab.pin("a.jpg", "top").pin("b.jpg", "tail")
    edit(guide, "wide", "narrow")
    edited = guide.read_text()
    assert tab.send("save").status_code == 409 and guide.read_text() == edited
    assert tab.pinned == ["a.jpg", "b.jpg"] and not tab.state["saved"]
    assert tab.do("save").state["saved"]
    assert on_disk(guide) == [["a.jpg"], ["d.jpg"], ["b.jpg"]] and "narrow" in guide.read_text()


def test_a_pin_whose_step_is_cut_is_named_and_holds_again_when_that_is_pasted(guide):
    tab = Tab.of(guide).pin("c.jpg", "middle")
    step = "## 2. Paint the middle green\n\nLet it dry.\n\n"
    edit(guide, step, "")
    (message,) = tab.look().state["stranded"]
    assert "c.jpg" in message and "Paint the middle green" in message
    edit(guide, "## 1.", f"{step}## 1.")
    assert "c.jpg" in tab.look().by_step[0] and not tab.state["stranded"]
    edit(guide, step, "")
    assert not tab.look().do("forget").state["stranded"]


def test_a_pin_that_follows_a_reworded_step_says_so(guide):
    tab = Tab.of(guide).pin("c.jpg", "middle")
    edit(guide, "## 2. Paint the middle", "## 2. Sand it\n\nGently.\n\n## 3. Paint the centre")
    assert "c.jpg" in tab.look().by_step[2]
    assert tab.state["notices"][-1] == "What you pinned to “Paint the middle green” is now at “Paint the centre green”."


def test_a_pin_follows_a_renamed_file_and_not_another_picture_of_its_name(guide):
    roll, tab = guide.with_name("roll"), Tab.of(guide).pin("c.jpg", "top").pin("a.jpg", "top")
    (roll / "c.jpg").rename(roll / "0.jpg")
    scene("blue", 1).save(roll / "a.jpg")
    assert tab.look().by_step == [["0.jpg", "b.jpg"], ["d.jpg"], ["a.jpg"]]
    assert tab.state["stranded"] == ["a.jpg: not pinned, as its file is gone or has changed."]


def test_a_blank_line_moves_nothing(guide, monkeypatch):
    monkeypatch.setattr("stepsight.placing.corrections._STAYS_SHUFFLED", 0.0)
    guide.write_text("1. Paint it red first.\n2. Paint it red again.\n")
    scene("red", 1).save(guide.with_name("roll") / "a.jpg")
    tab = Tab.of(guide)
    step = "first" if "b.jpg" in tab.by_step[0] else "again"
    before = tab.pin("a.jpg", step).by_step
    assert ["a.jpg", "b.jpg"] in before
    monkeypatch.setattr("stepsight.placing.corrections._STAYS_SHUFFLED", 1.0)  # any likelier step would take it
    edit(guide, "first.\n", "first.\n\n")
    assert tab.look().by_step == before


@pytest.mark.parametrize("copies", [False, True])
def test_an_editors_older_buffer_gets_a_notice_and_a_working_save(guide, copies):
    tab = Tab.of(guide, assets=guide.with_name("img") if copies else None).pin("c.jpg", "top").do("save")
    saved = guide.read_text()
    guide.write_text(PAGE)
    assert not tab.look().state["saved"] and "no longer has 4 pictures" in tab.state["notices"][-1]
    assert tab.do("save").state["saved"] and guide.read_text() == saved


def test_a_deleted_copy_is_not_called_saved(guide):
    tab = Tab.of(guide, assets=guide.with_name("img")).do("save")
    (copy := file_at(guide, 0)).unlink()
    assert not tab.look().state["saved"]
    assert tab.do("save").state["saved"] and copy.exists()


def test_a_page_that_cannot_be_read_stops_everything_and_loses_nothing(guide):
    tab = Tab.of(guide).pin("c.jpg", "top").do("save")
    guide.unlink()
    assert "kite.md" in tab.look().state["problem"] and not tab.state["saved"]
    assert tab.send("save").status_code == 409 and not guide.exists()
    guide.write_text(PAGE)
    assert tab.look().pinned == ["c.jpg"] and not tab.state["problem"]


def test_a_second_tab_is_refused_and_refreshed(guide):
    app = start_app(guide)
    first, second = Tab(*app), Tab(*app)
    first.pin("a.jpg", None)
    assert second.send("save").status_code == 409 and guide.read_text() == PAGE
    assert second.state == first.state
    assert second.get("/api/state", revision=second.state["revision"]).status_code == 204


def test_unsaved_pins_and_photos_left_out_outlast_the_command(guide):
    old = Tab.of(guide).pin("c.jpg", "top").pin("a.jpg", None)
    tab = Tab.of(guide)
    assert tab.pinned == ["a.jpg", "c.jpg"] and tab.by_step == old.by_step and "last run" in tab.state["notices"][0]
    tab.state = old.state
    assert tab.send("save").status_code == 409
    tab.do("save")
    again = Tab.of(guide)
    assert again.state["saved"] and again.pinned == ["a.jpg"]
    assert again.do("undo").by_step[2] == ["a.jpg"]


def test_a_damaged_record_of_corrections_is_named_and_passed_over(guide, caplog):
    Tab.of(guide).pin("c.jpg", "top")
    (record,) = (stepsight.cache().folder / "serve").glob("*.json")
    record.write_text('{"choices": {"pins": {"a": 1}}}')
    assert not Tab.of(guide).pinned and record.name in caplog.text


def test_a_second_save_takes_the_place_of_the_first(guide):
    tab = Tab.of(guide, assets=guide.with_name("img")).do("save")
    assert not tab.pin("a.jpg", "top").state["saved"]
    tab.do("save")
    linked = photos_by_step(guide)
    assert list(map(len, linked)) == [2, 1, 0]
    assert {file.name for file in guide.with_name("img").iterdir()} == {name for step in linked for name in step}


def test_the_pages_own_pictures_are_moved_and_removed_and_undo_gives_the_page_back(illustrated):
    tab = Tab.of(illustrated, photos=[])
    assert tab.state["saved"]
    tab.pin("red.png", "tail").pin("green.png", None).do("save")
    assert on_disk(illustrated) == [[], [], ["red.png"]] and '![The top](old/red.png "Wet")' in illustrated.read_text()
    tab.do("undo").do("undo").do("save")
    assert illustrated.read_text() == ILLUSTRATED


def test_a_removed_picture_can_be_put_back_after_the_page_was_edited(illustrated):
    tab = Tab.of(illustrated, photos=[], assets=illustrated.with_name("img")).pin("green.png", None).do("save")
    edit(illustrated, "wide", "narrow")
    assert tab.look().state["saved"]
    tab.pin("green.png", "middle").do("save")
    assert on_disk(illustrated) == [["red.png"], ["green.png"], []]


def test_a_retake_changes_only_the_link(illustrated):
    roll = illustrated.with_name("roll")
    tab = Tab.of(illustrated, photos=[str(roll / "b.jpg"), str(roll / "c.jpg")])
    tab.do("replace", old=tab.photo("red.png")["id"], picture=tab.photo("b.jpg")["id"]).do("save")
    assert illustrated.read_text() == ILLUSTRATED.replace("old/red.png", "roll/b.jpg")
    tab.do("replace", old=tab.photo("b.jpg")["id"], picture=tab.photo("c.jpg")["id"]).do("save")
    assert illustrated.read_text() == ILLUSTRATED.replace("old/red.png", "roll/c.jpg")
    tab.pin("c.jpg", None).do("save")
    assert illustrated.read_text() == ILLUSTRATED


def test_a_picture_whose_file_is_missing_can_be_replaced(illustrated):
    file_at(illustrated, 0).unlink()
    tab = Tab.of(illustrated, photos=[str(illustrated.with_name("roll") / "b.jpg")])
    assert not tab.photo("red.png")["hasPixels"]
    tab.do("replace", old=tab.photo("red.png")["id"], picture=tab.photo("b.jpg")["id"]).do("save")
    assert illustrated.read_text() == ILLUSTRATED.replace("old/red.png", "roll/b.jpg")


def test_of_a_picture_that_stands_twice_the_right_one_goes_after_steps_are_reordered(illustrated):
    edit(illustrated, "old/green.png", "old/red.png")
    tab = Tab.of(illustrated, photos=[])
    repeat = next(photo for photo in tab.state["photos"] if photo["step"] == tab.step("middle"))
    tab.do("pin", picture=repeat["id"], step=None)
    title, top, middle, tail = illustrated.read_text().split("## ")
    illustrated.write_text("## ".join([title, middle, top, tail]))
    tab.look().do("save")
    assert on_disk(illustrated) == [[], ["red.png"], []]


def test_a_guess_is_saved_as_one_until_it_is_pinned(guide):
    guide.write_text("1. Paint it red first.\n2. Paint it red again.\n")
    Tab.of(guide).do("save")
    assert "unconfirmed" in guide.read_text()
    tab = Tab.of(guide)
    photo = tab.photo("b.jpg")
    assert photo["doubtful"] and photo["inPage"] is not None and tab.state["saved"]
    tab.do("pin", picture=photo["id"], step=photo["step"]).do("save")
    assert "unconfirmed" not in guide.read_text() and ["b.jpg"] in on_disk(guide)


@pytest.mark.parametrize("copies", [False, True])
def test_a_retouch_goes_into_a_copy_and_can_be_changed_after_the_page_was_edited(illustrated, copies):
    original = file_at(illustrated, 0)
    before, (width, height) = original.read_bytes(), Image.open(original).size
    tab = Tab.of(illustrated, photos=[], assets=illustrated.with_name("img") if copies else None)
    picture = tab.photo("red.png")["id"]
    tab.do("retouch", picture=picture, crop=[0, 0, 0.5, 1], covers=[[0, 0, 0.25, 0.5]]).do("save")
    for image in (Image.open(file_at(illustrated, 0)), Image.open(io.BytesIO(tab.get(f"/pictures/{picture}").content))):
        assert image.size == (width // 2, height)
        assert np.asarray(image)[2, 2].max() < 10 and np.asarray(image)[-2, -2, 0] > 150
    assert "red.png still shows what you covered" in tab.state["notices"][0]
    assert original.read_bytes() == before and "![The top](" in illustrated.read_text()
    edit(illustrated, "wide", "narrow")
    assert tab.look().state["saved"]
    tab.do("retouch", picture=picture, crop=[0, 0, 1, 0.5]).do("save")
    assert Image.open(file_at(illustrated, 0)).size == (width, height // 2)
    tab.do("retouch", picture=picture).do("save")
    assert file_at(illustrated, 0) == original


def test_what_an_earlier_run_covered_stays_covered_although_the_original_is_at_hand(guide):
    options = {"assets": guide.with_name("img")}
    for retouch in ({"covers": [[0, 0, 0.5, 0.5]]}, {"boxes": [[0.7, 0.7, 0.9, 0.9]]}):
        tab = Tab.of(guide, **options)
        tab.do("retouch", picture=tab.photo("b.jpg")["id"], **retouch).do("save")
    assert np.asarray(Image.open(file_at(guide, 0)))[4, 4].max() < 10


def test_a_picked_frame_leaves_the_neighbour_its_still_in_doubt(guide, film):
    tab = Tab.of(guide, **film)
    before = tab.stills
    assert tab.pick("top", 14).stills == [14, *before[1:]]
    assert tab.state["film"]["stills"][1]["doubtful"] and "step 2" in tab.state["notices"][0]
    edit(guide, "## 1.", "## 0. Sand it\n\nGently.\n\n## 1.")
    assert tab.look().stills == [None, 14, *before[1:]]
    assert tab.send("pick", step=tab.step("top"), sample=32).status_code == tab.get("/frames/32").status_code == 404
    film["video"].unlink()
    assert "no such video" in tab.look().send("save").json()["detail"]


def test_a_still_in_the_page_is_replaced_and_one_left_out_stays_out(guide, film):
    Tab.of(guide, **film).do("save")
    edit(guide, "![Paint the top red]", "![My own words]")
    tab = Tab.of(guide, **film)
    assert tab.state["saved"] and not tab.state["photos"]
    tab.pick("top", 3).pick("middle", None).do("save")
    assert "-0m00s750-" in file_at(guide, 0).name and "My own words" in guide.read_text()
    saved = guide.read_text()
    stepsight.place(guide, film["video"], write=True, assets=film["assets"], model="fakes:ColourModel")
    assert guide.read_text() == saved and list(map(len, on_disk(guide))) == [1, 0, 1]
    tab = Tab.of(guide, **film)
    assert tab.state["saved"] and tab.stills[:2] == [3, None]
    tab.pick("middle", 18).do("save")
    assert list(map(len, on_disk(guide))) == [1, 1, 1] and "no still" not in guide.read_text()


def test_a_retouched_still_is_known_again(guide, film):
    tab = Tab.of(guide, **film)
    tab.do("retouch", picture=tab.state["film"]["stills"][0]["id"], crop=[0, 0, 0.5, 1]).do("save")
    assert Image.open(file_at(guide, 0)).width == 80
    edit(guide, "wide", "narrow")
    for view in (tab.look(), Tab.of(guide, **film)):
        assert view.state["saved"] and not view.state["photos"]


def test_what_another_run_has_covered_meanwhile_is_not_taken_back(guide):
    tab = Tab.of(guide, assets=guide.with_name("img"))
    options = {"write": True, "assets": guide.with_name("img"), "model": "fakes:ColourModel"}
    stepsight.place(guide, guide.with_name("roll"), cover=[(0, 0, 16, 16)], **options)
    assert tab.look().state["saved"]
    guide.write_text(PAGE)
    tab.look().do("save")
    assert np.asarray(Image.open(file_at(guide, 0)))[4, 4].max() < 10


def test_a_proposed_retake_stands_in_for_its_old_picture_until_it_is_left_out(illustrated):
    old = scene("red", 1)
    old.save(file_at(illustrated, 0))
    old.resize((400, 300)).save(illustrated.with_name("new.png"))
    tab = Tab.of(illustrated, photos=[str(illustrated.with_name("new.png"))], replace=True)
    assert tab.photo("new.png")["replaces"]["name"] == "red.png" and tab.photo("red.png")["replaced"]
    tab.pin("new.png", "top").do("save")
    assert illustrated.read_text() == ILLUSTRATED.replace("old/red.png", "new.png")
    tab.pin("new.png", None).do("save")
    assert illustrated.read_text() == ILLUSTRATED


def test_a_new_recording_replaces_the_old_pictures_but_for_a_step_that_is_left_out(illustrated, film):
    tab = Tab.of(illustrated, replace=True, **film).pick("top", 3).pick("middle", None).do("save")
    assert [photo["name"] for photo in tab.state["photos"] if not photo["replaced"]] == ["green.png"]
    assert [len(names) for names in on_disk(illustrated)] == [1, 1, 1] and on_disk(illustrated)[1] == ["green.png"]
    assert "-0m00s750-" in file_at(illustrated, 0).name and "![The top](img/" in illustrated.read_text()
