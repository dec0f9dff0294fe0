"""`stepsight serve` without a socket, and a browser's tab without a browser."""

from fakes import ColourModel
from fastapi.testclient import TestClient

from stepsight.api.place import Placing
from stepsight.placing.assets import assets_in
from stepsight.web.access import Access
from stepsight.web.app import make_app
from stepsight.web.session import Session
from stepsight.web.sources import sources_of


def start_app(guide, assets=None, video=None, photos=None, in_order=False, replace=False):
    placing = Placing(ColourModel(), "colours", in_order)
    videos = [str(video)] if video else []
    if photos is None:
        photos = [] if video else [str(guide.with_name("roll"))]
    sources = sources_of([str(guide), *photos, *videos], placing, assets_in(assets, False), replace=replace)
    access = Access()
    return make_app(Session(sources), access), access.token


class Tab:
    """It names pictures by their files and steps by their titles, as the user does."""

    def __init__(self, app, token):
        self.client, self.token = TestClient(app, base_url="http://127.0.0.1"), token
        self.look()

    @classmethod
    def of(cls, guide, **options):
        return cls(*start_app(guide, **options))

    def look(self):
        self.state = self.get("/api/state").json()
        return self

    def get(self, path, **query):
        return self.client.get(path, params={"token": self.token, **query})

    def send(self, action, **body):
        query = {"token": self.token, "revision": self.state["revision"]}
        response = self.client.post(f"/api/{action}", params=query, json=body)
        if response.status_code in (200, 409):
            self.state = response.json().get("state", response.json())
        return response

    def do(self, action, **body):
        response = self.send(action, **body)
        assert response.status_code == 200, response.text[:300]
        return self

    def photo(self, name):
        return next(photo for photo in self.state["photos"] if photo["name"] == name)

    def step(self, words):
        return words and next(step["id"] for step in self.state["steps"] if words in step["title"])

    def pin(self, name, words):
        return self.do("pin", picture=self.photo(name)["id"], step=self.step(words))

    def pick(self, words, sample):
        return self.do("pick", step=self.step(words), sample=sample)

    @property
    def by_step(self):
        shown = [photo for photo in self.state["photos"] if not photo["spare"]]
        return [sorted(photo["name"] for photo in shown if photo["step"] == step["id"]) for step in self.state["steps"]]

    @property
    def pinned(self):
        return sorted(photo["name"] for photo in self.state["photos"] if photo["pinned"])

    @property
    def stills(self):
        return [still["sample"] for still in self.state["film"]["stills"]]
