"""How large input may be. Each limit lies well above what real guides need; docs/formats.md lists them."""

from stepsight.errors import InputError

MEGABYTE = 1_000_000

PHOTO_PIXELS = 210_000_000  # phones reach 200 megapixels
PHOTO_BYTES = 200 * MEGABYTE
VIDEO_HOURS = 4  # all the clips of a run together
VIDEO_PIXELS = 40_000_000  # 8K has 33 million
SUBTITLE_BYTES = 10 * MEGABYTE
PAGE_BYTES = 5 * MEGABYTE
PAGE_WITH_PICTURES_BYTES = 200 * MEGABYTE  # a Word file, a notebook, or a page with its `data:` pictures
WORD_XML_BYTES = 50 * MEGABYTE  # a Word file's text, unpacked
WORD_ELEMENTS = 1_000_000  # of its XML: a closely formatted page has about 500
SITE_CONFIG_BYTES = 1 * MEGABYTE
FRONT_MATTER_CHARACTERS = 100_000
PAGE_LINES = 100_000
RST_PARAGRAPH_CHARACTERS = 100_000  # docutils takes quadratic time over one
PAGE_NESTING = 200  # elements in elements; a list in a list takes two
GUIDE_BYTES = 10 * MEGABYTE  # one line of a guides file
QUESTIONS_BYTES = 1000 * MEGABYTE  # RecipeQA's train.json has 159 MB
STEPS_PER_GUIDE = 1000
PHOTOS_PER_GUIDE = 2000
CHARACTERS_PER_GUIDE = 1_000_000
ITEMS_PER_QUESTION = 32


def enforce(where: object, count: int, limit: int, things: str) -> None:
    if count > limit:
        raise InputError(f"{where}: {count:,} {things}, over the limit of {limit:,}")
