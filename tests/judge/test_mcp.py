"""`stepsight mcp` through the SDK's client. The agent is the mock judge, and does what each reply says is next."""

import json
import os
import re
import sys
import threading
from pathlib import Path

import anyio
import pytest
from fakes import colour_photo
from hypothesis import given
from hypothesis import strategies as st
from mcp import Client, StdioServerParameters
from mock_judge import FlatModel, is_exam, matches, pictures_in, verdict
from PIL import Image
from sites import scene, write

import stepsight
from stepsight.mcp_server import desk, parts
from stepsight.mcp_server.server import opened

THREE = ["red", "green", "blue"]
PLACE = {"page": "p.md", "pictures": ["roll"], "model_name": "Mock 1"}


class Agent:
    def __init__(self, client, answers=matches):
        self.client, self.answers, self.requests = client, answers, []

    async def call(self, tool, **arguments):
        self.result = await self.client.call_tool(tool, arguments)
        self.text = "".join(block.text for block in self.result.content if block.type == "text")
        self.job = (re.search(r"[Jj]ob (\w+)", self.text) or [None, None])[1]
        return self.text

    async def finish(self, tool, **arguments):
        """The rows of the job's result."""
        await self.call(tool, **arguments)
        blocks = []
        while not self.result.is_error:
            blocks += self.result.content[1:-1]
            following = self.text.rpartition("\nNext: ")[2]
            if part := re.match(r"call show\(.*?(?:part=(\d+))?\)", following):
                await self.call("show", job=self.job, part=int(part[1] or 1))
            elif request := re.match(r'answer\(.*request="(\w+)"', following):
                self.requests.append(body := as_body(blocks))
                await self.call("answer", job=self.job, request=request[1], answer=self.answers(body))
                blocks = []
            else:
                results = "".join(block.text for block in blocks).partition("\nToo doubtful")[0]
                return [json.loads(line) for line in results.splitlines() if line.startswith("{")]
        raise AssertionError(self.text)


def as_body(blocks):
    """As the mock judge reads a request."""
    content = [
        {"type": "text", "text": block.text}
        if block.type == "text"
        else {"type": "image_url", "image_url": {"url": f",{block.data}"}}
        for block in blocks
    ]
    content[0]["text"] = content[0]["text"][re.search(r"The (steps|page):\n|\nPicture A", content[0]["text"]).start() :]
    return {"messages": [{}, {"content": content}]}


def guide(page, *shown):
    steps = (f"{n}. Paint it {colour}.\n\n" for n, colour in enumerate(THREE, 1))
    links = (f"   ![]({name})\n\n" * bool(name) for name in shown or ["", "", ""])
    write(Path(page), "# Paint\n\n" + "".join(step + link for step, link in zip(steps, links, strict=True)))


@pytest.fixture
def site(tmp_path):
    (tmp_path / "site/roll").mkdir(parents=True)
    guide("site/p.md")
    for name, colour in zip("cab", THREE, strict=True):
        colour_photo(tmp_path / f"site/roll/{name}.png", colour)
    return tmp_path / "site"


@pytest.fixture
def serve(site):
    """Runs a test's coroutine against a server in this process."""

    def serve(test, model=None):
        async def connected(server):
            async with Client(server) as client:
                with anyio.fail_after(120):
                    await test(Agent(client))

        with opened(site, model or FlatModel()) as server:
            anyio.run(connected, server)

    return serve


def files(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def test_the_real_server_from_loose_photos_to_a_saved_page_and_from_a_site_to_its_findings(site):
    path = os.pathsep.join([str(Path(__file__).parents[1]), *sys.path])
    arguments = ["-m", "stepsight", "mcp", "site", "--model", "mock_judge:FlatModel"]
    server = StdioServerParameters(command=sys.executable, args=arguments, env=os.environ | {"PYTHONPATH": path})

    async def test():
        async with Client(server) as client:
            tools, agent, before = (await client.list_tools()).tools, Agent(client), files(site)
            assert [tool.name for tool in tools if not tool.annotations.read_only_hint] == ["save"]
            rows = await agent.finish("place_pictures", **PLACE)
            assert [row["step"] for row in rows] == [2, 3, 1] and "24 of 24 right in its exam" in agent.text
            assert list(map(is_exam, agent.requests)) == [True, True, True, False]
            assert "(roll/c.png)" in agent.text.partition("Patch:")[2] and files(site) == before
            await agent.finish("save", job=agent.job)
            assert [step.photos[0].name for step in next(iter(stepsight.read(site / "p.md"))).steps] == [
                f"roll/{name}.png" for name in "cab"
            ]

            guide(site / "q.md", "roll/a.png", "roll/c.png", "gone.png")
            for name in ("Mock 1", " mock  1"):
                rows = await agent.finish("check_pages", paths=["."], model_name=name)
                found = [(row["file"], row["line"], row["kind"]) for row in rows]
                assert found == [("q.md", 5, "swapped"), ("q.md", 9, "swapped"), ("q.md", 13, "missing")]
                assert len(agent.requests) == 4 + 2  # an unchanged page is not asked about again

    anyio.run(test)


def test_a_doubt_and_what_was_passed_over_are_told_apart_from_findings(serve):
    guide("site/p.md", "roll/c.png", "roll/a.png", "https://example.org/a.png")

    async def test(agent):
        agent.answers = lambda body: matches(body) | {"A": verdict("outdated", "Matt.") | {"contradiction_chance": 30}}
        assert await agent.finish("check_pages", paths=["p.md"], model_name="m") == []
        assert "Matt." in agent.text.partition("Too doubtful")[2] and "a.png: not examined" in agent.text

    serve(test)


def test_a_draft_is_written_only_by_save(serve, site):
    async def test(agent):
        agent.answers = lambda body: {label: {"title": "Paint", "text": "Paint it."} for label in pictures_in(body)}
        before = files(site)
        rows = await agent.finish("draft_page", sources=["roll"], page="new.md", model_name="m")
        assert {row["words_from"] for row in rows} == {"judge"} and "+Paint it." in agent.text and files(site) == before
        await agent.finish("save", job=agent.job)
        assert "Paint it." in (site / "new.md").read_text() and all(Path(row["photo"]).exists() for row in rows)

    serve(test)


def test_only_the_patch_that_was_shown_is_saved(serve, site):
    async def test(agent):
        guide("q.md", "roll/C.png", "roll/a.png", "roll/b.png")
        for page, old, new, tool, arguments in [
            (site / "p.md", "# Paint", "# Paint\n\n", "place_pictures", PLACE),
            (site / "p.md", "it red", "it all red", "place_pictures", PLACE),
            (site / "q.md", "it red", "it all red", "check_pages", {"paths": ["q.md"], "model_name": "m"}),
        ]:
            await agent.finish(tool, **arguments, local_only=tool == "check_pages")
            page.write_text(page.read_text().replace(old, new))
            before = files(site)
            assert "have changed since" in await agent.call("save", job=agent.job) and files(site) == before
        await agent.finish("check_pages", **arguments, local_only=True)
        await agent.finish("save", job=agent.job)
        assert "roll/c.png" in page.read_text() and "saved already" in await agent.call("save", job=agent.job)

    serve(test)


def test_a_bad_answer_is_refused_with_its_reason_and_can_be_mended(serve, monkeypatch):
    monkeypatch.setattr(parts, "MOST_TOKENS", 600)

    async def test(agent):
        request = re.search(r"request (\w+)", await agent.call("place_pictures", **PLACE))[1]
        job, count = agent.job, int(re.search(r"part 1 of (\d+)", agent.text)[1])
        assert "read the whole request first" in await agent.call("answer", job=job, request=request, answer={})
        for part in range(2, count + 1):
            await agent.call("show", job=job, part=part)
        for arguments, cause in [
            ({"request": "other", "answer": {}}, "is not waiting"),
            ({"answer": {}}, "'A' is a required property"),
            ({"answer": {"A": {"steps": [{"step": 9, "chance": 1}]}, "B": 0, "C": 0}}, "9 is not one of [1, 2, 3]"),
            ({"job": "other", "answer": {}}, "no job other"),
        ]:
            assert cause in await agent.call("answer", **{"job": job, "request": request} | arguments)
            assert agent.result.is_error
        assert "no change yet" in await agent.call("save", job=job)
        monkeypatch.setattr(parts, "MOST_TOKENS", 18_000)
        job = re.search(r"Job (\w+)", await agent.call("place_pictures", **PLACE))[1]
        assert [row["step"] for row in await agent.finish("show", job=job)] == [2, 3, 1]

    serve(test)


def test_nothing_outside_the_folders_is_read(serve, site, tmp_path):
    scene(tmp_path / "private.png", "private")
    write(tmp_path / "private.md", "1. The secret is out.\n\n   ![](site/roll/a.png)\n\n2. Paint it.\n")
    (site / "link.png").symlink_to(tmp_path / "private.png")
    (site / "link.md").symlink_to(tmp_path / "private.md")
    (tmp_path / ".git").mkdir()
    guide("site/q.md", "roll/c.png", "../private.png", "link.png")

    async def test(agent):
        for arguments in ({"page": "../private.md"}, {"page": "link.md"}, {"pictures": [".."]}, {"assets": "../a"}):
            assert "outside the folders" in await agent.call("place_pictures", **PLACE | arguments)
        rows = await agent.finish("check_pages", paths=["."], model_name="m")
        assert [row["photo"] for row in rows if "outside" in row["message"]] == ["../private.png", "link.png"]
        assert [len(pictures_in(body)) for body in agent.requests] == [1] and "secret" not in str(agent.requests)

    serve(test)


def test_long_work_reports_progress_and_hands_back_in_time(serve, monkeypatch):
    monkeypatch.setattr(desk, "SECONDS_A_CALL", 0.2)
    monkeypatch.setattr(desk, "_SECONDS_BETWEEN_REPORTS", 0)
    go_on, reports = threading.Event(), []

    class Slow(FlatModel):
        def affinity(self, *given):
            go_on.wait(20)
            return super().affinity(*given)

    async def on_progress(*report):
        reports.append(report)

    async def test(agent):
        result = await agent.client.call_tool("place_pictures", PLACE, progress_callback=on_progress)
        job = re.search(r"Job (\w+) is still working", result.content[0].text)[1]
        go_on.set()
        assert reports and len(await agent.finish("show", job=job)) == 3

    serve(test, Slow())


def test_a_new_job_takes_the_place_of_one_that_waits(serve):
    async def test(agent):
        jobs = [re.search(r"Job (\w+)", await agent.call("place_pictures", **PLACE))[1] for _ in range(2)]
        assert "start it again" in await agent.call("show", job=jobs[0]) and await agent.finish("show", job=jobs[1])

    serve(test)


_TEXT = st.tuples(st.sampled_from(["x", "été é\n" * 5, "語"]), st.integers(0, 9000)).map(
    lambda made: (made[0] * made[1])[:18_000]
)
_PICTURE = st.tuples(st.integers(1, 880_000), st.integers(1, 3200)).map(lambda made: parts.Jpeg("a" * made[0], made[1]))


@given(st.lists(st.tuples(_TEXT, _PICTURE), max_size=5))
def test_parts_lose_nothing_and_keep_to_the_limits(pairs):
    content = [piece for text, picture in pairs for piece in (f"{text}\nLabel:", picture)]
    cut = parts.in_parts(content)
    assert all(parts._Size().plus(part).fits for part in cut) and all(isinstance(part[0], str) for part in cut)
    assert parts._joined([piece for part in cut for piece in part]) == content


def test_a_picture_of_noise_fits_too():
    assert parts._Size().plus([parts.Jpeg.of(Image.effect_noise((1536, 1536), 100).convert("RGB"))]).fits
