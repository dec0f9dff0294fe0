import pytest
from camera import exif, photos_by_step, project, scene
from fakes import ColourModel, colour_photo

from stepsight.api.place import place
from stepsight.errors import StepsightError, fail
from stepsight.features.store import Features
from stepsight.guide import Photo, Step
from stepsight.placing.assets import Assets
from stepsight.placing.page_edit import Changes, PageEdit
from stepsight.placing.roll import Roll, summary


def placed(page, photos, **options):
    results = place(page, photos, model=ColourModel(), **options)
    return {said.photo.rpartition("/")[2]: said for said in results}


def test_a_step_gets_none_or_several_and_a_stray_photo_no_step(tmp_path):
    page, roll = project(tmp_path)
    scene("red", 1).save(roll / "d.jpg")
    steps = {name: said.step for name, said in placed(page, roll).items()}
    assert steps == {"a.jpg": 3, "b.jpg": 1, "c.jpg": None, "d.jpg": 1}


@pytest.mark.parametrize(("times", "expected"), [((None, None), [1, 3]), (("10:09:00", "10:00:00"), [3, 1])])
def test_in_order_goes_by_capture_time_and_else_by_name(tmp_path, times, expected):
    (page := tmp_path / "a.md").write_text("1. Paint it red.\n2. Let it dry.\n3. Paint it red again.\n")
    for seed, (name, time) in enumerate(zip(("9.jpg", "10.jpg"), times, strict=True)):
        scene("red", seed).save(tmp_path / name, exif=exif(time))
    said = placed(page, tmp_path, in_order=True)
    assert [said["9.jpg"].step, said["10.jpg"].step] == expected


def test_a_photo_in_the_page_stays_and_anchors_the_rest(tmp_path):
    scene("red", 1).save(tmp_path / "old.jpg")
    scene("red", 2).save(tmp_path / "new.jpg")
    page = tmp_path / "a.md"
    for first, second, free in (("\n   ![](old.jpg)", "", 2), ("", "\n   ![](old.jpg)", 1)):
        page.write_text(f"1. Paint it red.{first}\n2. Paint it red again.{second}\n")
        assert placed(page, tmp_path / "new.jpg")["new.jpg"].step == free
        said = placed(page, tmp_path)
        assert (said["old.jpg"].in_guide, said["old.jpg"].step, said["new.jpg"].step) == (True, 3 - free, free)


@pytest.mark.parametrize("timed", [True, False])
def test_of_a_burst_only_the_sharpest_is_written(tmp_path, timed):
    page, roll = project(tmp_path)
    shots = {"b": scene("red", 1, 3), "e": scene("red", 1, 0, 4), "f": scene("red", 1, 2, 2), "g": scene("red", 2)}
    for second, (name, shot) in enumerate(shots.items()):
        shot.save(roll / f"{name}.jpg", exif=exif(f"10:00:0{second}" if timed else None))
    said = placed(page, roll, write=True)
    assert {name for name in said if said[name].repeats == str(roll / "e.jpg")} == {"b.jpg", "f.jpg"}
    assert photos_by_step(page)[0] == ["e.jpg", "g.jpg"]
    written = page.read_bytes()
    placed(page, roll, write=True)
    assert page.read_bytes() == written


def test_results_and_the_patch_can_be_taken_as_they_arrive(tmp_path):
    page, roll = project(tmp_path)
    results, patches = [], []
    assert place(page, roll, model=ColourModel(), on_placement=results.append, on_diff=patches.append) == []
    assert results == place(page, roll, model=ColourModel())
    assert b"+![Paint the top red](roll/b.jpg)" in patches[0] and "![" not in page.read_text()


def test_a_photo_that_is_bytes_is_written_as_an_asset(tmp_path):
    page, _ = project(tmp_path)
    photo = Photo("frame 7", data=colour_photo(tmp_path / "a.png", "green").read_bytes())

    with pytest.raises(StepsightError, match="frame 7: not a file that the page could link to; add --assets"):
        PageEdit(str(page), None).admit([photo], fail)
    edit = PageEdit(str(page), Assets(tmp_path / "img"))
    roll = Roll(edit.guides, [photo], ColourModel(), Features(), bursts=True)
    edit.save(Changes(roll.additions(roll.settle())))
    [asset] = tmp_path.glob("img/02-*.png")
    assert photos_by_step(page) == [[], [asset.name], []]


def test_plain_pictures_of_other_brightness_are_no_burst(tmp_path):
    page, roll = project(tmp_path)
    colour_photo(roll / "e.jpg", "black")
    colour_photo(roll / "f.jpg", (250, 250, 250))
    assert not any(said.repeats for said in placed(page, roll).values())


def test_a_page_of_two_procedures_counts_each_from_one(tmp_path):
    text = "# Kite\n\n## Front\n\n1. Paint it red.\n2. Wait.\n\n## Back\n\n1. Paint it green.\n2. Add blue.\n"
    page, roll = project(tmp_path, text)
    said = placed(page, roll, write=True)
    assert (said["a.jpg"].guide, said["a.jpg"].step) == (f"{page}#2", 2)
    assert photos_by_step(page) == [["b.jpg"], [], ["d.jpg"], ["a.jpg"]]


@pytest.mark.parametrize(
    ("step", "words"),
    [
        (Step("Step 3: Fit the roof", "Slowly."), "Fit the roof"),
        (Step("Step 3", "Fit the 2.5 mm pin. Then wait."), "Fit the 2.5 mm pin"),
        (Step("Step 3"), "Step 3"),
        (Step("", "word " * 50), "word " * 19 + "word…"),
    ],
)
def test_alt_text_says_what_the_step_does(step, words):
    assert summary(step) == words
