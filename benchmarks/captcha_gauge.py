"""How often simple solvers pass: `python benchmarks/captcha_gauge.py [COUNT [TYPE ...]]`."""

import sys
from random import Random

from backroom.captcha.generators.generator import Generator
from backroom.captcha.rules import media
from backroom.local.terminal import print_table
from captcha_solvers import SOLVERS


def gauge(types: list[str], count: int) -> None:
    generator, random, rows = Generator(), Random(), []
    for type in types:
        challenges = [generator.generate(type, "en", number % media.GROUPS, random) for number in range(count)]
        for name, solve in SOLVERS[type].items():
            solved = sum(each.solution.accepts(solve(each)) for each in challenges)
            rows.append((type, name, f"{solved / count:.0%}"))
    print_table(("type", "solver", f"solved of {count}"), rows)


if __name__ == "__main__":
    gauge(sys.argv[2:] or list(SOLVERS), int(sys.argv[1]) if sys.argv[1:] else 200)
