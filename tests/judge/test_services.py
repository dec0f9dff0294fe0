"""The judge against a server that behaves, and misbehaves, as real ones do."""

import json
import re
import threading
import time
from pathlib import Path

import pytest
from camera import project
from fakes import COLOURS
from mock_judge import completion, matches, pictures_in, refusing, rightly, serving, text_of, write_guides

import stepsight
from stepsight.features.judge import client

LIMITS = ["max_tokens", "max_completion_tokens"]
KEY = "sk-secret-0123456789"


def test_the_judge_places_what_the_local_model_cannot(run, rolls):
    assert run("place", rolls(), live=False).steps != [3, 1, 2]
    result = run("place", rolls())
    assert (result.exit_code, result.steps) == (0, [3, 1, 2])
    assert all(row["judged"] is True and row["confidence"] > 0.9 for row in result.rows)
    assert "1 request sent (3 pictures, 100 tokens in and 10 out)" in result.stderr


def test_in_python(server, rolls):
    placed = stepsight.place(rolls(), model="mock_judge:FlatModel", judge=stepsight.Judge(server.url, "mock"))
    assert [said.step for said in placed] == [3, 1, 2]


def test_an_unchanged_guide_costs_nothing_but_another_model_is_asked(run, rolls, server):
    first = run("place", rolls(2))
    assert run("place", rolls(2)).rows == first.rows and len(server.bodies) == 2
    run("place", rolls(2), "--judge-model", "other")
    assert len(server.bodies) == 4


def test_max_requests_bounds_a_run_and_the_next_one_resumes(run, rolls, server):
    result = run("place", rolls(5), "--max-requests", 3)
    assert (result.exit_code, len(server.bodies), len(result.errors)) == (2, 3, 1)
    assert [row["judged"] for row in result.rows[::3]] == [True, True, True, False, False]
    assert run("place", rolls(5), "--max-requests", 3).exit_code == 0 and len(server.bodies) == 5


def test_a_dry_run_counts_only_what_is_not_cached_and_sends_nothing(run, rolls, server):
    run("place", rolls(1))
    result = run("place", rolls(3), "--dry-run")
    assert (result.exit_code, len(server.bodies)) == (0, 1)
    assert "2 requests would be sent (6 pictures, about " in result.stderr
    least, most = re.search(r"([\d,]+) to ([\d,]+) in with a model that counts tiles", result.stderr).groups()
    assert int(most.replace(",", "")) - int(least.replace(",", "")) == 6 * (2833 + 5667 - 85 - 170) + 3


@pytest.mark.parametrize(("options", "reply"), [(["--dry-run"], rightly), ([], refusing(401, "no"))])
def test_a_page_is_not_written_without_the_judge(run, server, options, reply):
    page, server.reply = project(Path())[0], reply
    before = page.read_bytes()
    result = run("place", page, "roll", "--write", *options, model="fakes:ColourModel")
    assert page.read_bytes() == before and "not written" in result.stderr
    server.reply = rightly
    assert run("place", page, "roll", "--write").exit_code == 0 and page.read_bytes() != before


def test_requests_go_side_by_side_up_to_the_bound(run, rolls, server):
    three_at_once, inside, peak = threading.Barrier(3, timeout=20), set(), []

    def reply(body):
        inside.add(id(body))
        three_at_once.wait()
        peak.append(len(inside))
        three_at_once.wait()
        inside.remove(id(body))
        return rightly(body)

    server.reply = reply
    assert run("place", rolls(6), "--judge-concurrency", 3).exit_code == 0
    assert peak == [3] * 6


def test_retry_after_is_waited_out(run, rolls, server):
    times = []

    def reply(body):
        times.append(time.monotonic())
        return rightly(body) if len(times) > 1 else refusing(429, "slow down", **{"Retry-After": "0.7"})(body)

    server.reply = reply
    assert run("place", rolls()).steps == [3, 1, 2]
    assert times[1] - times[0] >= 0.7


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (refusing(401, "Incorrect API key"), "check STEPSIGHT_JUDGE_KEY"),
        (lambda body: (400, [{"error": {"message": "API key not valid"}}], {}), "status 400: API key not valid"),
        (lambda body: (422, {"detail": [{"msg": "Field required"}]}, {}), "Field required"),
        (refusing(404, "model not found"), "check --judge-model"),
        (refusing(429, "You exceeded your current quota"), "quota"),
        (refusing(503, "Loading model"), "status 503: Loading model"),
        (refusing(500, "image input is not supported"), "image input is not supported"),
        (refusing(400, "request exceeds the available context size"), "--judge-pictures"),
        (lambda body: (200, "<html>Sign in</html>", {}), "no chat completion"),
        (lambda body: (200, {"choices": []}, {}), "no chat completion"),
        (lambda body: (200, completion(None, refusal="I cannot"), {}), "refused"),
        (lambda body: (200, completion("", "content_filter"), {}), "refused"),
        (lambda body: (200, completion('{"A": {"reas', "length"), {}), "cut off"),
        (lambda body: (200, completion("The first one is red."), {}), "not JSON"),
        (lambda body: (200, completion({"answer": 1}), {}), "form"),
    ],
)
def test_a_failing_judge_gives_one_line_and_the_local_result(run, rolls, server, reply, cause):
    server.reply = reply
    local = run("place", rolls(3), model="fakes:ColourModel", live=False)
    result = run("place", rolls(3), model="fakes:ColourModel")
    assert result.exit_code == 2 and len(result.errors) == 1 and cause in result.errors[0]
    assert result.rows == [row | {"judged": False} for row in local.rows]
    server.reply = rightly
    assert run("place", rolls(3)).steps == [3, 1, 2] * 3  # no failure was cached


@pytest.mark.parametrize(("reply", "most"), [(refusing(401, "no"), 1), (lambda body: (200, completion("no"), {}), 8)])
def test_a_hopeless_judge_is_not_asked_on_and_on(run, rolls, server, reply, most):
    server.reply = reply
    assert len(run("place", rolls(20), "--judge-concurrency", 1).errors) == 1
    assert len(server.bodies) == most


def test_a_server_that_is_silent_or_gone(run, rolls, server, monkeypatch):
    monkeypatch.setattr(client, "RETRIES", 0)
    over = threading.Event()
    server.reply = lambda body: over.wait(20) and rightly(body)
    assert "timed out" in run("place", rolls(), "--judge-timeout", 0.2).errors[0]
    over.set()
    with serving() as gone:
        pass
    assert "cannot be reached" in run("place", rolls(), "--judge", gone.url).errors[0]


def test_what_a_server_does_not_offer_is_left_out(run, rolls, server):
    def reply(body):
        if "temperature" in body:
            return refusing(400, "Unsupported value: 'temperature' does not support 0")(body)
        if "response_format" in body:
            return refusing(400, "response_format is not supported")(body)
        return 200, completion(f"Here it is:\n```json\n{json.dumps(matches(body))}\n```"), {}

    server.reply = reply
    assert run("place", rolls(2), "--judge-concurrency", 1).steps == [3, 1, 2] * 2
    formats = [body.get("response_format", {}).get("type") for body in server.bodies]
    assert formats == ["json_schema"] * 3 + ["json_object", None, None]


def test_a_schema_loses_its_bounds_before_it_is_dropped(run, rolls, server):
    refusal = refusing(400, "Invalid schema for response_format 'answer': 'maxLength' is not permitted.")
    server.reply = lambda body: (refusal if "maxLength" in str(body["response_format"]) else rightly)(body)
    assert run("place", rolls()).steps == [3, 1, 2]
    assert [body["response_format"]["type"] for body in server.bodies] == ["json_schema"] * 2


@pytest.mark.parametrize(
    ("refused", "message", "kept"),
    [
        ([], "", ["max_tokens"]),
        (
            ["max_tokens"],
            "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens'.",
            ["max_completion_tokens"],
        ),
        (
            LIMITS,
            "maximum context length is 8192. You requested 9900 (958 in the messages, 8942 in the completion)",
            [],
        ),
    ],
)
def test_an_answer_is_limited_in_the_way_that_the_server_takes(run, rolls, server, refused, message, kept):
    server.reply = lambda body: (refusing(400, message) if body.keys() & refused else rightly)(body)
    assert run("place", rolls()).steps == [3, 1, 2]
    assert [key for key in LIMITS if key in server.bodies[-1]] == kept and len(pictures_in(server.bodies[-1])) == 3


@pytest.mark.parametrize("field", ["reasoning_content", "reasoning"])
def test_an_answer_among_the_thoughts(run, rolls, server, field):
    server.reply = lambda body: (200, completion("", **{field: json.dumps(matches(body))}), {})
    assert run("place", rolls()).steps == [3, 1, 2]


def test_an_error_behind_status_200_is_retried(run, rolls, server):
    busy = 200, {"error": {"code": 502, "message": "Provider returned error"}}, {"Retry-After": "0.001"}
    server.reply = lambda body: busy if len(server.bodies) == 1 else rightly(body)
    assert run("place", rolls()).steps == [3, 1, 2]


@pytest.mark.parametrize("reply", [refusing(403, "flagged"), refusing(503, "busy"), lambda body: 1 / 0, None])
def test_one_failing_guide_does_not_stop_the_others(run, server, monkeypatch, reply):
    monkeypatch.setattr(client, "RETRIES", 0 if reply else 4)
    over, colours = threading.Event(), list(COLOURS)
    bad = reply or (lambda body: over.wait(20) and rightly(body))
    server.reply = lambda body: (bad if "part 0" in text_of(body) else rightly)(body)
    guides = write_guides(Path("g.jsonl"), (["red"], [], colours if reply else ["red"]), (["red"], [], ["red"]))
    result = run(
        "place", guides, "--judge-concurrency", 1, "--judge-pictures", 1, "--judge-timeout", 30 if reply else 1
    )
    over.set()
    assert (result.exit_code, result.rows[0]["judged"], result.rows[-1]["judged"]) == (2, False, True)
    assert len(server.bodies) == len(result.rows)  # an answer that never ends is not waited for again


def _nested(message):
    raw = json.dumps({"error": {"message": message}})
    return {"error": {"code": 400, "message": "Provider returned error", "metadata": {"raw": raw}}}


@pytest.mark.parametrize(
    "too_many",
    [
        refusing(400, "At most 2 image(s) may be provided in one prompt."),
        refusing(429, "Request too large for m on tokens per min (TPM): Limit 30000, Requested 33926."),
        lambda body: (400, [{"error": {"message": "The input exceeds the maximum number of tokens allowed"}}], {}),
        lambda body: (400, _nested("prompt is too long"), {}),
        lambda body: (200, _nested("prompt is too long"), {}),
        lambda body: (200, {"choices": [{"message": {"content": ""}} | _nested("prompt is too long")]}, {}),
    ],
    ids=["vLLM", "OpenAI", "Gemini", "OpenRouter", "behind 200", "in a choice"],
)
def test_a_request_that_is_too_large_is_halved_and_that_is_remembered(run, server, too_many):
    server.reply = lambda body: (rightly if len(pictures_in(body)) <= 2 else too_many)(body)
    colours = ["red", "green", "blue", "black"]
    guides = write_guides(Path("g.jsonl"), (colours, [], colours[::-1]))
    for _ in range(2):
        result = run("place", guides)
        assert (result.exit_code, result.steps, len(server.bodies)) == (0, [4, 3, 2, 1], 3)


def test_the_key_goes_to_the_judge_and_nowhere_else(run, rolls, server, monkeypatch, tmp_path_factory):
    monkeypatch.setenv("STEPSIGHT_JUDGE_KEY", f"{KEY}\n")
    monkeypatch.setenv("STEPSIGHT_CACHE", "cache")
    run("place", rolls(), "--shard-output", "good")
    assert server.heads[0][1]["Authorization"] == f"Bearer {KEY}"
    server.reply = refusing(401, f"Incorrect API key provided: {KEY}")
    result = run("place", rolls(2), "--shard-output", "bad")
    assert result.errors and KEY not in result.output
    assert not [file for file in Path().rglob("*") if file.is_file() and KEY.encode() in file.read_bytes()]


def test_what_is_meant_for_openai_is_not_sent(run, rolls, server, monkeypatch):
    for name in ("OPENAI_API_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID"):
        monkeypatch.setenv(name, KEY)
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", f"X-Token: {KEY}")
    assert run("place", rolls()).exit_code == 0
    assert KEY not in str(server.heads[0][1])


def test_a_judge_on_this_machine_is_not_asked_through_a_proxy(run, rolls, server, monkeypatch):
    with serving() as proxy:
        for name in ("http_proxy", "all_proxy"):
            monkeypatch.setenv(name, proxy.url.removesuffix("/v1"))
        monkeypatch.setenv("no_proxy", "")
        assert run("place", rolls()).exit_code == 0 and not proxy.bodies
        monkeypatch.setattr(client, "is_this_machine", lambda host: False)
        assert run("place", rolls(), "--judge-model", "other").exit_code == 0 and len(proxy.bodies) == 1


def test_the_spellings_of_this_machine():
    here = ["localhost", "LOCALHOST.", "llama.localhost", "127.0.0.1", "127.1", "0.0.0.0", "::1", "::ffff:127.0.0.1"]
    assert all(map(client.is_this_machine, here))
    assert not any(map(client.is_this_machine, ["localhost.example", "127.0.0.1.example", "192.0.2.1", "2001:db8::1"]))


def test_a_redirect_is_not_followed(run, rolls, server):
    with serving() as other:
        server.reply = lambda body: (307, "", {"Location": f"{other.url}/chat/completions"})
        assert "status 307" in run("place", rolls()).errors[0] and not other.bodies


@pytest.mark.parametrize("ending", ["/", "/chat/completions"])
def test_the_url_as_people_paste_it(run, rolls, server, ending):
    assert run("place", rolls(), "--judge", f"{server.url}{ending}?api-version=1").exit_code == 0
    assert server.heads[0][0] == "/v1/chat/completions?api-version=1"


def test_no_file_or_variable_turns_the_judge_on(run, server, monkeypatch):
    monkeypatch.setenv("STEPSIGHT_JUDGE", server.url)
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    Path("stepsight.toml").write_text(f'judge = "{server.url}"\njudge-model = "mock"\n')
    run("check", write_guides(Path("g.jsonl"), (["red", "green"], ["red", "green"], [])), live=False)
    assert not server.bodies


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--judge", "{url}"], "--judge-model"),
        (["--judge-model", "mock"], "name the judge"),
        (["--judge", "{address}", "--judge-model", "mock"], "base URL"),
        (["--judge", "http://me:secret@{address}", "--judge-model", "mock"], "STEPSIGHT_JUDGE_KEY"),
        (["--dry-run", "--judge-pictures", "0"], "--judge-pictures"),
        (["--dry-run", "--judge-timeout", "nan"], "--judge-timeout"),
        (["--dry-run", "--engine", "ray"], "one process"),
        (["--dry-run", "--shard-output", "out"], "--shard-output"),
        (["--model", "vlm"], "--judge URL"),
    ],
)
def test_bad_options(run, rolls, server, options, cause):
    filled = [option.format(url=server.url, address=server.url.removeprefix("http://")) for option in options]
    result = run("place", rolls(), *filled, live=False)
    assert result.exit_code == 2 and cause in result.errors[0] and "secret" not in result.output


def test_a_shard_is_done_only_once_it_is_judged(run, rolls, server):
    run("place", rolls(), "--shard-output", "out", live=False)
    server.reply = refusing(401, "no")
    assert run("place", rolls(), "--shard-output", "out").exit_code == 2
    server.reply = rightly
    assert run("place", rolls(), "--shard-output", "out").steps == [3, 1, 2]
    assert "done already" in run("place", rolls(), "--shard-output", "out").stderr
