"""Small sites for real generators to build, and what a browser would find on the built pages."""

import importlib.util
import itertools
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

    def build(self, root):
        """Whether each picture shows, by its alt text."""
        program = self.command[0]
        command = [sys.executable, "-m", *self.command] if program in ("mkdocs", "sphinx") else self.command
        if (root / "package.json").exists():
            (root / "node_modules").symlink_to(Path(shutil.which(program)).parents[1])
        if program == "antora":
            git = ["git", "-c", "user.name=a", "-c", "user.email=a@example.org"]
            subprocess.run([*git, "commit", "-qm", "a", "--allow-empty"], cwd=root, check=True)
        done = subprocess.run(command, cwd=root, capture_output=True, text=True)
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

    def require_program(self):
        program = self.command[0]
        if not (importlib.util.find_spec(program) if program in ("mkdocs", "sphinx") else shutil.which(program)):
            pytest.skip(f"{program} is not installed")


def mkdocs(settings, pages=("index.md", "top.md", "build/index.md", "build/cut.md"), pictures=None):
    return Site(
        ["mkdocs", "build", "-q", "-d", "out"],
        {"mkdocs.yml": f"site_name: Shelf\nsite_url: https://example.org/shelf/\n{settings}"},
        {f"docs/{name}": "# Shelf\n" for name in pages},
        pictures or ["docs/img/a.png", "docs/build/b.png", "docs/build/cut/c.png", "other/d.png", "docs/.own/e.png"],
    )


def hugo(settings, pages=None, pictures=None):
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
            "[markup.goldmark.renderer]\nunsafe = true",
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
        open_to_doubt="::/",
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
