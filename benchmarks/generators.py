"""Does `check` agree with real generators? Small sites are filled with right and wrong spellings of their pictures'
paths, and built. Each link is then judged three ways: by a browser's rules, with --built, and from the sources alone.

With --built, every verdict must be the browser's. From the sources, no sure finding may be false; and for a generator
that we claim, each broken link must be at least worth a look, unless it is
taken for another site's on the same host and counted as remote. Generators that are not on the PATH are named.
"""

import argparse
import re
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from builds import FURTHER_SITES, SITES, is_sound

from stepsight.formats.reading import Reader

UNCLAIMED = ("Eleventy", "Pelican")


def broken_links(root, pages, built):
    """By page and line: whether it is sure."""
    reader, found = Reader(built=built), {}
    for file in reader.files([str(root / page) for page in pages], lambda error: sys.exit(str(error))):
        for photo in reader.page(file, print).pictures:
            if photo.path_is_guessed or ((photo.path or photo.flaw) and not is_sound(photo)):
                page = Path(file).relative_to(root).as_posix()
                found[page, photo.line] = not reader.site_of(file).why_unsure(Path(file), photo)
    return found


def measure(name, site, root, most):
    markups, photos = site.try_all_paths(root, most)
    shows = site.build(root)
    place = {alt: (markups[alt][0], photo.line) for alt, photo in photos.items()}
    broken = {alt for alt in photos if not shows.get(alt)}
    with_build, without = (broken_links(root, site.pages, built) for built in (root / "out", None))
    is_open = {alt for alt in broken if re.search(site.open_to_doubt, " ".join(markups[alt]))}
    faults = {
        "--built differs": [alt for alt in photos if (place[alt] in with_build) != (alt in broken)],
        "sure and false": [alt for alt in photos if without.get(place[alt]) and alt not in broken],
        "guessed and false": [alt for alt in photos if without.get(place[alt]) is False and alt not in broken],
        "overlooked": [alt for alt in broken if place[alt] not in without and photos[alt].path],
    }
    print(f"| {name} | {len(photos)} | {len(broken)} | {' | '.join(str(len(own)) for own in faults.values())} |")
    forbidden = faults["--built differs"] + faults["sure and false"]
    if name not in UNCLAIMED:
        forbidden += faults["guessed and false"] + [alt for alt in faults["overlooked"] if alt not in is_open]
    for alt in forbidden[:10]:
        print("   ", *markups[alt], [kind for kind in faults if alt in faults[kind]], file=sys.stderr)
    return not forbidden


def main():
    sites = SITES | FURTHER_SITES
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"Of: {'; '.join(sites)}.")
    parser.add_argument("--links", type=int, default=300, help="A seeded sample of so many a site, and their repairs.")
    parser.add_argument("--keep", type=Path, help="Leave the sites in this new folder.")
    given, agreed = parser.parse_args(), []
    print("| Site | Links | Broken | `--built` differs | Sure and false | Guessed and false | Overlooked |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as scratch:
        for name in given.names or sites:
            if sites[name].is_installed:
                root = (given.keep or Path(scratch)).resolve() / re.sub(r"\W+", "-", name)
                agreed.append(measure(name, sites[name], root, given.links))
            else:
                print(f"{name}: not built, since {sites[name].program} is not installed", file=sys.stderr)
    sys.exit(not agreed or not all(agreed))


if __name__ == "__main__":
    main()
