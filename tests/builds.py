"""Small sites for real generators to build, and what a browser would find on the built pages."""

import importlib.util
import itertools
import os
import random
import shutil
import subprocess
import sys
from dataclasses import dataclass, field, replace
from pathlib import Path
from urllib.parse import unquote, urljoin, urlsplit

import pytest
from bs4 import BeautifulSoup
from PIL import Image
from sites import write

from stepsight.formats.pages.page import read_page
from stepsight.formats.sites import site as stepsight_site

MARKDOWN, HTML = "![ALT](PATH)", '<img alt="ALT" src="PATH" />'
RST, RAW_RST = ".. image:: PATH\n   :alt: ALT", f".. raw:: html\n\n   {HTML}"
ASCIIDOC = "image::PATH[ALT]"
TITLED = "---\ntitle: Shelf\n---\n"


@dataclass
class Site:
    command: list[str]
    """It builds into out/."""
    files: dict[str, str]
    pages: dict[str, str]
    """Each with the text above its pictures."""
    pictures: list[str]
    markups: dict[str, list[str]] = field(default_factory=lambda: {".md": [MARKDOWN, HTML]})
    base: str = "/shelf/"
    prefixes: tuple[str, ...] = ()
    fatal: tuple[str, ...] = ()
    """How the markup starts whose broken link stops the build, so that only sound ones can be tried."""
    open_to_doubt: str = "(?!)"
    """Matches "PAGE MARKUP" where the generator's version or the server decides, so that a broken link may pass."""
    needs: str = ""
    """The program that a shell's command runs."""

    def make(self, root):
        subprocess.run(["git", "init", "-q", root], check=True)
        for name, text in (self.files | self.pages).items():
            write(root / name, text)
        for number, name in enumerate(self.pictures):
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            Image.new("RGB", (8, 8), (number * 20, 0, 0)).save(root / name, "PNG")

    def paths(self):
        """Every ending of each picture's path behind every usual beginning, and a few misspellings."""
        endings = {"/".join(name.split("/")[n:]) for name in self.pictures for n in range(name.count("/") + 1)}
        endings |= {"none.png", "A.png", "IMG/a.png", "img\\a.png"}
        prefixes = dict.fromkeys(["", "./", "../", "../../", "/", self.base, *self.prefixes])
        return [prefix + ending for prefix, ending in itertools.product(prefixes, sorted(endings))]

    def with_pictures(self, root, markups):
        """Writes them into their pages, and reads the pages' photos, by alt text."""
        photos, reader = {}, stepsight_site.Site()
        for page, top in self.pages.items():
            own = [markup.replace("ALT", alt) for alt, (there, markup) in markups.items() if there == page]
            file = write(root / page, "\n\n".join([top, *own, ""]))
            photos |= {photo.alt: photo for photo in read_page(str(file), site=reader).pictures}
        assert set(photos) == set(markups)
        return photos

    def try_all_paths(self, root, most=None):
        """Fills the pages with each path in each markup, or a sample. By alt text: page and markup, and the photo."""
        self.make(root)
        tried = [
            (page, markup.replace("PATH", path))
            for page in self.pages
            for markup in self.markups[Path(page).suffix]
            for path in self.paths()
            if "\\" not in path or "require" not in markup
        ]
        tried = random.Random(0).sample(tried, most) if most and most < len(tried) else tried
        markups = {f"L{number}": entry for number, entry in enumerate(tried)}
        for alt, photo in self.with_pictures(root, markups).items():
            page, markup = markups[alt]
            if photo.repair and photo.name in markup:
                markups[f"{alt}mended"] = (page, markup.replace(photo.name, photo.repair))
            if self.fatal and markup.startswith(self.fatal) and not is_sound(photo):
                del markups[alt]
        return markups, self.with_pictures(root, markups)

    def build(self, root):
        """Whether each picture shows, by its alt text."""
        program = self.command[0]
        command = [sys.executable, "-m", *self.command] if program in ("mkdocs", "sphinx") else self.command
        if (root / "package.json").exists():
            (root / "node_modules").symlink_to(Path(shutil.which(program)).parents[1])
        if program == "antora":
            git = ["git", "-c", "user.name=a", "-c", "user.email=a@example.org"]
            subprocess.run([*git, "commit", "-qm", "a", "--allow-empty"], cwd=root, check=True)
        quiet = os.environ | {"ASTRO_TELEMETRY_DISABLED": "1", "NO_UPDATE_NOTIFIER": "1"}
        done = subprocess.run(command, cwd=root, env=quiet, capture_output=True, text=True)
        assert done.returncode == 0, (done.stdout + done.stderr)[-3000:]
        out, shows = root / "out", {}
        for page in sorted(out.rglob("*.html")):
            address = self.base + page.relative_to(out).as_posix()
            for image in BeautifulSoup(page.read_bytes(), "lxml").find_all("img", alt=True):
                url = urlsplit(urljoin(f"https://example.org{address}", image["src"].replace("\\", "/")))
                path = unquote(url.path)
                is_there = path.startswith(self.base) and (out / path.removeprefix(self.base)).is_file()
                shows[image["alt"]] = shows.get(image["alt"], False) or url.scheme == "data" or is_there
        return shows

    @property
    def program(self):
        return self.needs or self.command[0]

    @property
    def is_installed(self):
        find = importlib.util.find_spec if self.program in ("mkdocs", "sphinx") else shutil.which
        return bool(find(self.program))

    def require_program(self):
        if not self.is_installed:
            pytest.skip(f"{self.program} is not installed")


def is_sound(photo):
    return bool(photo.path and photo.path.is_file() and not photo.flaw)


def mkdocs(settings, pages=("index.md", "top.md", "build/index.md", "build/cut.md"), pictures=None):
    return Site(
        ["mkdocs", "build", "-q", "-d", "out"],
        {"mkdocs.yml": f"site_name: Shelf\nsite_url: https://example.org/shelf/\n{settings}"},
        {f"docs/{name}": "# Shelf\n" for name in pages},
        pictures or ["docs/img/a.png", "docs/build/b.png", "docs/build/cut/c.png", "other/d.png", "docs/.own/e.png"],
    )


def hugo(settings, pages=None, pictures=None, unsafe="true"):
    pages = pages or {
        **dict.fromkeys(["_index.md", "top.md", "Build It/_index.md", "Build It/cut.md", "oil/index.md"], TITLED),
        "wax/index.md": "---\nslug: polish\n---\n",
        "deep/moved.md": "---\nurl: /there/\n---\n",
    }
    layout = "{{ .Content }}"
    return Site(
        ["hugo", "--quiet", "-d", "out"],
        {
            "hugo.toml": f'baseURL = "https://example.org/shelf/"\n{settings}\n'
            f"[markup.goldmark.renderer]\nunsafe = {unsafe}",
            **{f"layouts/_default/{name}.html": layout for name in ("single", "list")},
        },
        {f"content/{name}": text for name, text in pages.items()},
        pictures or ["static/img/a.png", "content/oil/b.png", "content/pics/c.png", "assets/d.png"],
    )


def jekyll(settings):
    return Site(
        ["jekyll", "build", "-q", "-d", "out"],
        {"_config.yml": f"baseurl: /shelf\n{settings}", "Gemfile": "gem 'jekyll'\n"},
        {
            **dict.fromkeys(["index.md", "top.md", "build/cut.md"], TITLED),
            "build/moved.md": "---\npermalink: /far/away/\n---\n",
        },
        ["img/a.png", "build/b.png", "_hidden/c.png"],
        prefixes=("{{ site.baseurl }}/",),
    )


LANGUAGES = "    languages:\n    - {locale: en, name: English, default: true}\n    - {locale: fi, name: Suomi}\n"
SITES = {
    "MkDocs": mkdocs(""),
    "MkDocs, flat URLs": mkdocs("use_directory_urls: false\nvalidation: {absolute_links: relative_to_docs}\n"),
    "Material, a folder a language": mkdocs(
        f"theme: {{name: material}}\nplugins:\n- i18n:\n    docs_structure: folder\n{LANGUAGES}",
        ["en/index.md", "en/build/cut.md", "fi/index.md", "fi/build/cut.md"],
        ["docs/en/img/a.png", "docs/fi/img/b.png", "docs/en/build/c.png", "docs/shared/d.png"],
    ),
    "MkDocs, a suffix a language": mkdocs(
        f"plugins:\n- i18n:\n{LANGUAGES}",
        ["index.md", "index.fi.md", "build/cut.en.md", "build/cut.fi.md"],
        ["docs/img/a.png", "docs/img/b.fi.png", "docs/build/c.en.png", "docs/build/c.png"],
    ),
    "Sphinx": Site(
        ["sphinx", "-q", "-b", "html", "docs", "out"],
        {
            "docs/conf.py": "project = 'Shelf'\nextensions = ['myst_parser']\nhtml_static_path = ['_static']\n"
            "html_baseurl = 'https://example.org/shelf/'\n"
        },
        {"docs/index.rst": "Shelf\n=====\n", "docs/build/cut.rst": "Cut\n===\n", "docs/build/oil.md": "# Oil\n"},
        ["docs/img/a.png", "docs/build/b.png", "docs/_static/c.png", "other/d.png"],
        {".rst": [RST, RAW_RST], ".md": [MARKDOWN, HTML]},
    ),
    "Hugo": hugo(""),
    "Hugo, ugly and canonical URLs": replace(
        hugo("uglyURLs = true\ncanonifyURLs = true"), open_to_doubt="/shelf/|It/_index"
    ),
    "Jekyll": jekyll(""),
    "Jekyll, pretty URLs": jekyll("permalink: pretty\n"),
    "mdBook": Site(
        ["mdbook", "build", "-d", "out"],
        {
            "book.toml": '[book]\ntitle = "Shelf"\n[output.html]\nsite-url = "/shelf/"\nprint.enable = false\n',
            "src/SUMMARY.md": "- [A](README.md)\n- [B](build/cut.md)\n",
        },
        dict.fromkeys(["src/README.md", "src/build/cut.md"], "# Shelf\n"),
        ["src/img/a.png", "src/build/b.png", "other/c.png"],
    ),
    "Asciidoctor": Site(
        ["sh", "-c", "mkdir out && cp -r docs other out && asciidoctor out/docs/*.adoc"],
        {},
        {"docs/cut.adoc": "= Cut\n:imagesdir: img\n"},
        ["docs/img/a.png", "docs/b.png", "other/c.png"],
        {".adoc": [ASCIIDOC]},
        base="/",  # nothing in its sources or its build could tell another
        open_to_doubt="::/",
        needs="asciidoctor",
    ),
    "Antora": Site(
        ["antora", "--quiet", "--to-dir", "out", "--log-failure-level", "none", "playbook.yml"],
        {
            "playbook.yml": "content:\n  sources: [{url: ., branches: HEAD}]\nui:\n  bundle: {url: ./ui}\n",
            "ui/layouts/default.hbs": "{{{page.contents}}}",
            "antora.yml": "name: wood\nversion: ~\n",
        },
        dict.fromkeys(["modules/ROOT/pages/top.adoc", "modules/more/pages/build/cut.adoc"], "= Shelf\n"),
        ["modules/ROOT/images/a.png", "modules/more/images/build/b.png", "modules/more/assets/images/c.png"],
        {".adoc": [ASCIIDOC]},
        prefixes=("ROOT:", "more:", "wood::", "wood:more:"),
    ),
    "VitePress": Site(
        ["vitepress", "build", "docs", "--outDir", "out"],
        {"package.json": "{}", "docs/.vitepress/config.mjs": "export default { base: '/shelf/' }\n"},
        dict.fromkeys(["docs/index.md", "docs/build/cut.md"], "# Shelf\n"),
        ["docs/public/img/a.png", "docs/build/b.png", "other/c.png"],
        fatal=("!", "<"),
    ),
}

MOUNTS = "".join(
    f'[[module.mounts]]\nsource = "{source}"\ntarget = "{target}"\n'
    for source, target in {"content": "content", "pics": "content/oil", "files": "static/img"}.items()
)
STARLIGHT = """import starlight from '@astrojs/starlight';
import {passthroughImageService} from 'astro/config';
const base = '/shelf/';
export default {base, outDir: 'out', image: {service: passthroughImageService()}, cacheDir: '.astro',
  integrations: [starlight({title: 'Shelf', pagefind: false, expressiveCode: false})]};
"""
COLLECTION = """import {docsLoader} from '@astrojs/starlight/loaders';
import {docsSchema} from '@astrojs/starlight/schema';
import {defineCollection} from 'astro:content';
export const collections = {docs: defineCollection({loader: docsLoader(), schema: docsSchema()})};
"""
DOCUSAURUS = """module.exports = {title: 'Shelf', url: 'https://example.org', baseUrl: '/shelf/',
  onBrokenLinks: 'ignore',
  future: {v4: true, faster: true}, plugins: ['@docusaurus/plugin-content-docs'],
  themes: ['@docusaurus/theme-classic']};
"""
PAGES = ("index.md", "top.md", "build/cut.md")
# These are slow, or need programs or versions that the tests lack. benchmarks/generators.py builds them too.
FURTHER_SITES = {
    "Hugo, no raw HTML": hugo("", unsafe="false"),
    "Hugo, mounts": hugo(MOUNTS, pictures=["static/a.png", "pics/b.png", "files/c.png"]),
    "Hugo, further static folders": hugo(
        'staticDir = "own"\nstaticDir1 = "more"', pictures=["static/a.png", "own/img/b.png", "more/c.png"]
    ),
    "Hugo, two languages": replace(
        hugo(
            "[languages.en]\nweight = 1\n[languages.fi]\nweight = 2",
            dict.fromkeys(["oil/index.md", "oil/index.fi.md", "wax/index.fi.md", "top.fi.md"], TITLED),
            ["static/img/a.png", "content/oil/b.png", "content/oil/c.fi.png", "content/wax/d.png"],
        ),
        open_to_doubt=r"d\.png",
    ),  # whether a bundle without the default language is published differs
    "Sphinx, figures by language": replace(
        SITES["Sphinx"],
        files={
            "docs/conf.py": "project = 'Shelf'\nlanguage = 'fi'\nhtml_static_path = []\nhtml_static_path += ['own']"
        },
        pages={"docs/index.rst": "Shelf\n=====\n", "docs/build/cut.rst": "Cut\n===\n"},
        pictures=["docs/img/a.fi.png", "docs/build/b.png", "docs/own/c.png", "docs/d%20e.png"],
        base="/",
        prefixes=("_static/",),
    ),
    "Zensical": Site(
        ["zensical", "build"],
        {"zensical.toml": '[project]\nsite_name = "Shelf"\nsite_url = "https://example.org/shelf/"\nsite_dir = "out"'},
        {f"docs/{name}": "# Shelf\n" for name in PAGES},
        ["docs/img/a.png", "docs/build/b.png", "other/c.png"],
    ),
    "Quarto": Site(
        ["quarto", "render", "--quiet"],
        {
            "_quarto.yml": "project: {type: website, output-dir: out}\nformat: {html: {theme: none}}\n"
            "website: {site-url: 'https://example.org/shelf/'}\n"
        },
        dict.fromkeys(["index.qmd", "build/cut.qmd"], TITLED),
        ["img/a.png", "build/b.png"],
        {".qmd": ['![](PATH){fig-alt="ALT"}', HTML]},
    ),
    "Starlight": Site(
        ["astro", "build", "--silent"],
        {"package.json": '{"type": "module"}', "astro.config.mjs": STARLIGHT, "src/content.config.ts": COLLECTION},
        {f"src/content/docs/{name}": TITLED for name in PAGES},
        ["public/img/a.png", "src/content/docs/build/b.png", "src/assets/c.png"],
        fatal=("!",),
    ),
    "Docusaurus": Site(
        ["docusaurus", "build", "--no-minify", "--out-dir", "out"],
        {"package.json": "{}", "docusaurus.config.js": DOCUSAURUS},
        dict.fromkeys(["docs/top.mdx", "docs/build/cut.mdx"], "# Shelf\n"),
        ["static/img/a.png", "docs/build/b.png", "other/c.png"],
        {".mdx": [MARKDOWN, HTML, """<img alt="ALT" src={require('PATH').default} />"""]},
        prefixes=("@site/",),
        fatal=("!", '<img alt="ALT" src={'),
        open_to_doubt=r'src="[^/]',
    ),
    "Eleventy": Site(
        ["eleventy", "--quiet", "--input=pages", "--output=out"],
        {"eleventy.config.cjs": "module.exports = (own) => { own.addPassthroughCopy({files: 'media'}) }"},
        {f"pages/{name}": "# Shelf\n" for name in PAGES},
        ["files/a.png", "pages/build/b.png"],
        base="/",
        prefixes=("/media/", "../media/"),
    ),
    "Pelican": Site(
        ["pelican", "-q", "content", "-o", "out", "-s", "pelicanconf.py"],
        {"pelicanconf.py": "STATIC_PATHS = ['img']\nTIMEZONE = 'UTC'\nDIRECT_TEMPLATES = []\nFEED_ALL_ATOM = None\n"},
        {f"content/pages/{name}.md": f"Title: {name}\n" for name in ("cut", "oil")},
        ["content/img/a.png", "content/pages/b.png"],
        base="/",
        prefixes=("{static}/",),
    ),
}
