"""What a program wins under the default budgets, and whether people notice.

Each client is an address in X-Forwarded-For. The rate limit is lifted, so that an hour's tries take seconds.
"""

import hashlib
import itertools
import multiprocessing
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path
from random import Random
from typing import Any

import cv2
import pg8000.native
import requests
from pydantic_core import to_jsonable_python

from backroom.captcha.generators.pictures import GeneratedChallenge
from backroom.captcha.rules import media
from backroom.captcha.rules.solutions import VoiceSolution
from backroom.captcha.settings import CaptchaSettings
from backroom.local.client import Client, Refused
from backroom.local.stack.services import postgres
from captcha_solvers import SOLVERS
from measuring import Row, figure, fresh_stack

Served = dict[str, Any]
Solver = Callable[[Served], object]
HOUR_OF_TRIES = 3600  # at the default rate limit


class ClientWithoutRetries(Client):
    retries = 0  # a 429 is what is measured


@dataclass
class Visitor:
    client: Client
    site: dict[str, Any]
    address: str

    def ask(self, **asked: object) -> Served:
        headers = {"Origin": "https://a.example", "X-Forwarded-For": self.address}
        served: Served = self.client.post(
            "/captcha/challenges", {"sitekey": self.site["sitekey"], **asked}, headers=headers
        )
        return served

    def finish(self, served: Served, answer: object) -> float | None:
        """The token's score, or None for a wrong answer."""
        verdict = self.client.post(f"/captcha/challenges/{served['id']}/answer", {"answer": answer})
        form = {"secret": self.site["secret"], "response": verdict["token"]}
        return self.client.post("/captcha/siteverify", data=form)["score"] if verdict["success"] else None


def prove(served: Served, cpu_deadline: float = float("inf")) -> str:
    start, target = hashlib.sha256(served["salt"].encode()), (1 << (256 - served["bits"])).to_bytes(32)
    for number in itertools.count():
        (attempt := start.copy()).update(b"%d" % number)
        if attempt.digest() < target or (number % 65_536 == 0 and time.process_time() > cpu_deadline):
            break
    return str(number)


def solve_with_gauge(served: Served) -> object:
    """The answer of the gauge's better solver."""
    names = media.file_names(served["type"], media.WIDTH)
    files = {name: requests.get(url, timeout=30).content for name, url in zip(names, served["media"], strict=True)}
    *_, solve = SOLVERS[served["type"]].values()
    return to_jsonable_python(solve(GeneratedChallenge(served["prompt"], VoiceSolution(digits=""), files)))


def cpu_minute(script: Visitor) -> list[float]:
    deadline, scores = time.process_time() + 60, []
    while time.process_time() < deadline and (served := script.ask(alternative="work"))["type"] == "work":
        scores.append(script.finish(served, prove(served, deadline)))
    return [score for score in scores if score]


def rest_of_the_hour(script: Visitor, listen: Solver) -> Counter[str]:
    """Goes on with `voice` and then puzzles, until the client is refused. Returns the tokens of each type."""
    tokens = Counter[str]()
    with suppress(Refused):
        for _ in range(HOUR_OF_TRIES):
            served = script.ask(alternative="voice")
            answer = listen(served) if served["type"] == "voice" else solve_with_gauge(served)
            tokens[served["type"]] += script.finish(served, answer) is not None
    return +tokens


def tries_of_a_person(person: Visitor, look: Solver, random: Random, alternative: str = "work") -> int:
    """An invisible widget on a site that demands a score of 0.5. A fifth of the person's answers are wrong."""
    tries, score = 0, 0.0
    while score < 0.5:
        served = person.ask(alternative=alternative, prefer_puzzle=True)
        answer = prove(served) if served["type"] == "work" else look(served) if random.random() > 0.2 else "wrong"
        tries, score = tries + 1, person.finish(served, answer) or 0
    return tries


def costs_of_work(client: Client, site: dict[str, Any], addresses: int) -> str:
    """What each of this many new addresses must compute, as a multiple of the plain cost."""
    served = (Visitor(client, site, f"2001:db8:{n:x}::").ask(alternative="work") for n in range(addresses))
    costs = Counter(2 ** (each["bits"] - CaptchaSettings().work_bits) for each in served)
    return ", ".join(f"{count} at {cost} × the plain cost" for cost, count in costs.items())


def tokens_by_type(tokens: Counter[str]) -> str:
    return f"{tokens.total()} tokens: " + ", ".join(f"{count} by {type}" for type, count in tokens.items())


def run(client: Client, database: pg8000.native.Connection) -> None:
    def know(served: Served) -> object:
        ((solution,),) = database.run("SELECT solution FROM captcha_challenges WHERE id = :id", id=served["id"])
        return solution.get("digits") or [{"x": spot["x"], "y": spot["y"]} for spot in solution["spots"]]

    def new_site(**fields: object) -> dict[str, Any]:
        fields = {"name": "a", "hostnames": ["a.example"], "challenges_per_minute": HOUR_OF_TRIES, **fields}
        return dict(client.post("/v1/captcha/sites", fields))

    client.call("PATCH", "/v1/settings", {"clients": {"trusted_proxies": ["127.0.0.1"]}, "captcha": {"stock": 32}})
    site = new_site()
    script = Visitor(client, site, "192.0.2.1")
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        working = pool.submit(cpu_minute, script)  # in a process of its own, so that the other tries can go on

        easy = Visitor(client, new_site(types=["slider", "swap", "voice"]), "192.0.2.1")
        figure("a script's hour on a site with `slider` and `swap`", tokens_by_type(rest_of_the_hour(easy, know)))

        office, random = Visitor(client, site, "192.0.2.2"), Random(1)
        tries = [tries_of_a_person(office, know, random, "work" if number < 29 else "voice") for number in range(30)]
        figure(
            "30 simulated people at one address all get through in", f"{sum(tries)} tries, at most {max(tries)} each"
        )

        figure("`work` for 500 addresses at once", costs_of_work(client, new_site(), 500))
        scores = working.result()
    good = sum(score >= 0.5 for score in scores)
    figure("a script with a CPU minute, by `work`", f"{len(scores)} tokens, of which {good} score 0.5 or more")
    figure("the rest of its hour, by `voice` and puzzles", tokens_by_type(rest_of_the_hour(script, know)))
    figure("`work` for 30 other visitors of that site", costs_of_work(client, site, 30))


def rows(_: Path) -> list[Row]:
    cv2.setNumThreads(0)
    with fresh_stack("captcha") as stack, closing(postgres.connect(stack.postgres.login)) as database:
        run(ClientWithoutRetries(stack.client.url, stack.client.key), database)
    return []
