"""Random programs of streams, events, copies and operators race where a brute-force model says.

The model keeps, for each stream and the host, the very set of steps that come before it, and for
each step the very cells that it touches. A program grows until it races, or is long enough.
"""

import random
import re

STREAMS, EVENTS, CELLS, HOST = 4, 3, 32, -1
PROGRAMS, LONGEST = 150, 60


class Model:
    def __init__(self):
        self.before = {agent: set() for agent in range(HOST, STREAMS)}
        self.records = [set() for _ in range(EVENTS)]
        self.steps = []

    def races(self, agent, reads, writes):
        known = self.before[agent] | self.before[HOST]
        return any(
            number not in known and (writes & (read | written) or reads & written)
            for number, (read, written) in enumerate(self.steps)
        )

    def touch(self, agent, reads, writes):
        self.before[agent] |= self.before[HOST] | {len(self.steps)}
        self.steps.append((reads, writes))

    def order(self, letter, agent, event):
        if letter == "r":
            self.records[event] = set(self.before[agent])
        elif letter == "w":
            self.before[agent] |= self.records[event]
        else:
            for stream in range(STREAMS) if agent == HOST else [agent]:
                self.before[HOST] |= self.before[stream]


def cells(draw, count, stride=1, pinned=False):
    start = draw.randrange(CELLS - (count - 1) * stride) + pinned * CELLS
    return start, set(range(start, start + count * stride, stride))


def draw_access(draw, agent):
    """Gives a step, what it reads and what it writes."""
    while True:
        letter = draw.choice("fc" if agent == HOST else "fcoogp")
        if letter in "gp":  # a gather or a put, whose row the checker learns only when it runs
            row, other = draw.randrange(CELLS // 2), draw.randrange(CELLS // 2, CELLS)
            to, source = (other, row) if letter == "g" else (row, other)
            return (letter, agent, 1, to, source, 0, 0), {source}, {to}
        count = draw.randint(1, 5)
        strides = [draw.randint(1, 4) if letter == "o" else 1 for _ in range(2)]
        pinned = None if letter == "o" else draw.randrange(4)
        to, writes = cells(draw, count, strides[0], pinned == 0)
        source, reads = cells(draw, count, strides[1], pinned == 1)
        reads = set() if letter == "f" else reads
        if not reads & writes:
            return (letter, agent, count, to, source, *strides), reads, writes


def draw_program(draw):
    """Gives the steps, and whether the last one races."""
    model = Model()
    steps = []
    while len(steps) < LONGEST:
        letter = draw.choices("arwsn", [14, 4, 6, 1, 0.3])[0]
        agent = draw.randrange({"r": 0, "n": 1}.get(letter, HOST), STREAMS)
        if letter != "a":
            event = draw.randrange(EVENTS)
            model.order(letter, agent, event)
            steps.append((letter, agent, event, 0, 0, 0, 0))
            continue
        step, reads, writes = draw_access(draw, agent)
        if not model.races(agent, reads, writes):
            model.touch(agent, reads, writes)
            steps.append(step)
        elif draw.random() < 0.05:
            return [*steps, step], True
    return steps, False


def test_the_checker_agrees_with_the_model(build, sdk):
    programs = [draw_program(random.Random(seed)) for seed in range(PROGRAMS)]
    assert PROGRAMS / 4 < sum(races for _, races in programs) < PROGRAMS * 3 / 4
    lines = ["".join(" ".join(map(str, step)) for step in steps) for steps, _ in programs]
    env = {"UNCANNY_CHECK": 1, "UNCANNY_THREADS": 1}
    said = sdk.run(build("model_runner.c"), input="\n".join(lines), env=env).stderr
    for line, (steps, races), text in zip(
        lines, programs, said.split("program\n")[1:], strict=True
    ):
        found = [re.findall(r"\[([\w-]+)\]$", part, re.MULTILINE) for part in text.split("step\n")]
        wanted = {"host-race" if steps[-1][1] == HOST else "stream-race"} if races else set()
        assert (found[:-1], set(found[-1])) == ([[]] * len(steps), wanted), f"{line}\n{text}"
