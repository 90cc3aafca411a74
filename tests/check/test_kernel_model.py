"""Random kernels get the verdict of a model that compares every pair of their steps."""

import itertools
import random
from collections import namedtuple

LOAD, STORE, ADD_TO, COMPUTE, SET, WAIT, BARRIER, SYNC_ALL = range(8)
V, MTE2, MTE3, ALL = 1, 4, 5, 6
PIPES = [V, MTE2, MTE3]
PIPE_OF = {LOAD: MTE2, STORE: MTE3, ADD_TO: MTE3, COMPUTE: V}
KERNELS = 600

Step = namedtuple("Step", "block action to source count")


def random_phase(rng, block):
    """A block's steps between two barriers of all cores. Its flags are all waited for."""
    steps, pending = [], []
    for flag_id in range(rng.randrange(8)):
        action = rng.choice([LOAD, STORE, ADD_TO, COMPUTE, SET, SET, BARRIER])
        local, other = 16 * rng.randrange(3), 16 * rng.randrange(3)
        # The places straddle a multiple of 512 bytes.
        place = rng.randrange(100, 130) + rng.choice([0, 50 * block])
        if action == LOAD:
            steps.append(Step(block, LOAD, local, place, rng.choice([8, 16])))
        elif action == COMPUTE:
            steps.append(Step(block, COMPUTE, local, other, rng.choice([8, 16])))
        elif action == SET:
            steps.append(Step(block, SET, *rng.sample(PIPES, 2), flag_id))
            pending.append(steps[-1]._replace(action=WAIT))
        elif action == BARRIER:
            steps.append(Step(block, BARRIER, rng.choice([*PIPES, ALL]), 0, 0))
        else:
            steps.append(Step(block, action, place, local, rng.randint(1, 16)))
        if pending and rng.random() < 0.8:
            steps.append(pending.pop(0))
    return [*steps, *pending, Step(block, SYNC_ALL, 0, 0, 0)]


def touches(step):
    """Each memory and range of floats that a step touches, and how."""
    if step.action not in PIPE_OF:
        return []
    to = "global" if step.action in (STORE, ADD_TO) else step.block
    source = "global" if step.action == LOAD else step.block
    return [
        (
            to,
            set(range(step.to, step.to + step.count)),
            "add" if step.action == ADD_TO else "write",
        ),
        (source, set(range(step.source, step.source + step.count)), "read"),
    ]


def conflict(a, b):
    return any(
        memory == other_memory and floats & other_floats and (how != other_how or how == "write")
        for memory, floats, how in touches(a)
        for other_memory, other_floats, other_how in touches(b)
    )


def has_hazard(steps):
    issued = {pipe: set() for pipe in PIPES}
    finished = {pipe: set() for pipe in PIPES}  # before the pipe's next step
    flags = {}
    for index, step in enumerate(steps):
        if step.action == SET:
            flags[step.count] = issued[step.source] | finished[step.source]
        elif step.action == WAIT:
            finished[step.to] |= flags[step.count]
        elif step.action == BARRIER:
            for pipe in PIPES if step.to == ALL else [step.to]:
                finished[pipe] |= set(range(index)) if step.to == ALL else issued[pipe]
        elif step.action != SYNC_ALL:
            pipe = PIPE_OF[step.action]
            ordered = finished[pipe] | (issued[V] if pipe == V else set())
            if any(conflict(steps[i], step) for i in range(index) if i not in ordered):
                return True
            issued[pipe].add(index)
    return False


def verdict(phases):
    """A race may hide a hazard on the same bytes, so it comes first."""
    for phase in phases:
        for one, other in itertools.combinations(phase, 2):
            if any(conflict(a, b) for a in one for b in other):
                return "kernel-race"
    return "kernel-hazard" if any(has_hazard(s) for phase in phases for s in phase) else None


def test_random_kernels_get_the_models_verdict(build, check):
    rng = random.Random(1)
    lines, expected = [], []
    for _ in range(KERNELS):
        blocks = rng.choice([1, 1, 2, 3, 5])
        phases = [[random_phase(rng, b) for b in range(blocks)] for _ in range(rng.randint(1, 3))]
        steps = [step for phase in phases for own in phase for step in own]
        lines.append(" ".join(map(str, [blocks, len(steps), *itertools.chain(*steps)])))
        expected.append(verdict(phases))
    run = check(build("kernel_model.cpp"), input="\n".join(lines))
    assert run.stdout == "0\n"

    found = [None] * KERNELS
    for finding in sorted(run.findings, key=lambda finding: finding["rule"] == "kernel-race"):
        found[finding["places"][0]["line"] - 1] = finding["rule"]
    assert [line for line, a, b in zip(lines, found, expected, strict=True) if a != b] == []
    assert min(map(expected.count, [None, "kernel-race", "kernel-hazard"])) > KERNELS // 10
