"""A picture is broken for the reader just where it is broken on the site that the real generator builds."""

import re

import pytest
from builds import SITES, is_sound
from sites import TEXTS

from stepsight.formats.writers.writable_page import NewPhoto, WritablePage

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("name", SITES)
def test_missing_means_broken_on_the_built_site(name, tmp_path):
    site = SITES[name]
    site.require_program()
    markups, photos = site.try_all_paths(tmp_path)
    shows = site.build(tmp_path)
    false_alarms = [markups[alt] for alt, photo in photos.items() if shows.get(alt) and not is_sound(photo)]
    passed = [markups[alt] for alt, photo in photos.items() if is_sound(photo) and not shows.get(alt)]
    overlooked = [entry for entry in passed if not re.search(site.open_to_doubt, " ".join(entry))]
    assert not false_alarms and not overlooked, f"false alarms: {false_alarms[:20]}\noverlooked: {overlooked[:20]}"
    mended = [photo for alt, photo in photos.items() if alt.endswith("mended")]
    assert mended and all(map(is_sound, mended))
    assert site.fatal or 0 < sum(shows.values()) < len(markups) / 2


@pytest.mark.parametrize("name", [name for name in SITES if "," not in name or "Material" in name])
def test_the_built_site_shows_what_was_written(name, tmp_path):
    """Each picture that the site can show goes into each page, in each markup that the page already uses."""
    site, alts = SITES[name], []
    site.require_program()
    site.make(tmp_path)
    odd = (tmp_path / site.pictures[0]).with_name("a é (1).png")
    odd.write_bytes((tmp_path / site.pictures[0]).read_bytes())
    for number, (page, top) in enumerate(site.pages.items()):
        file = tmp_path / page
        markups, item = (
            site.markups[file.suffix],
            ". " if file.suffix == ".adoc" else "#. " if file.suffix == ".rst" else "1. ",
        )
        old = markups[number % len(markups)].replace("PATH", "https://example.com/a.png")
        text = f"{top}\n{old}\n\n" + "".join(f"{item}{words}.\n" for words in TEXTS)
        writable = WritablePage(text.encode(), str(file))
        files = filter(writable.can_link_to, [odd, *(tmp_path / picture for picture in site.pictures)])
        photos = [NewPhoto(n % 3, path, f"Page {number}, photo {n}") for n, path in enumerate(files)]
        assert photos
        file.write_bytes(writable.with_photos(photos))
        alts += [photo.alt for photo in photos]
    shows = site.build(tmp_path)
    assert [alt for alt in alts if not shows.get(alt)] == []
