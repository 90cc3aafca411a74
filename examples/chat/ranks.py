"""A model that runs in one process for each rank. No rank outlives the `with` block: one that loses
its socket ends by itself, and after any error the rest are killed."""

from __future__ import annotations

import os
import select
import signal
import socket
import struct
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from checkpoint import TYPES, Array, ChatError, Checkpoint

BLOCK_SIZE = 128  # tokens in each block of the cache
ACL_TYPES = {np.float32: 0, np.float16: 1, np.int32: 3, TYPES["bf16"]: 27}


def encode(array: Array) -> bytes:
    """As tensors.h reads it."""
    header = ACL_TYPES[array.dtype.type], array.ndim, array.shape[0], array.shape[-1]
    return struct.pack("4q", *header) + array.tobytes()


class Ranks:
    """The processes, and a socket to each."""

    def __init__(self) -> None:
        self.processes: list[subprocess.Popen[bytes]] = []
        self.sockets: list[socket.socket] = []

    def start(self, command: Sequence[object], env: dict[str, str]) -> None:
        ours, theirs = socket.socketpair()
        self.sockets.append(ours)
        with theirs:
            words = [str(word) for word in command]
            self.processes.append(subprocess.Popen(words, stdin=theirs.fileno(), env=env))

    def send(self, messages: Sequence[bytes]) -> None:
        for rank, message in enumerate(messages):
            try:
                self.sockets[rank].sendall(message)
            except ConnectionError:
                raise self._lost(rank) from None

    def receive(self) -> list[bytes]:
        """An answer from each. All are watched at once, as one may be waiting for a dead one."""
        answers = {}
        while waiting := [each for each in self.sockets if each not in answers]:
            for ready in select.select(waiting, [], [])[0]:
                (size,) = struct.unpack("q", self._read(ready, 8))
                answers[ready] = self._read(ready, size)
        return [answers[each] for each in self.sockets]

    def _read(self, source: socket.socket, size: int) -> bytes:
        data = b""
        while len(data) < size:
            try:
                part = source.recv(size - len(data))
            except ConnectionError:
                part = b""
            if not part:
                raise self._lost(self.sockets.index(source))
            data += part
        return data

    def _lost(self, rank: int) -> ChatError:
        """Names every rank that has ended, since one's end brings the others down."""
        self.processes[rank].wait()
        return ChatError(
            "; ".join(
                f"rank {index} was killed by signal {-status} ({signal.strsignal(-status)})"
                if status < 0
                else f"rank {index} ended with status {status}"
                for index, process in enumerate(self.processes)
                if (status := process.poll()) is not None
            )
        )

    def stop(self) -> None:
        for each in self.sockets:
            each.close()
        for rank, status in enumerate([process.wait() for process in self.processes]):
            if status != 0:
                raise self._lost(rank)

    def kill(self) -> None:
        for process in self.processes:
            process.kill()
        for process in self.processes:
            process.wait()
        for each in self.sockets:
            each.close()


class Model:
    """One sequence at a time. It takes blocks of the cache as it grows, wherever they are free."""

    def __init__(self, ranks: Ranks, context: int, blocks: int) -> None:
        self.ranks = ranks
        self.context = context
        self._free = list(range(blocks))
        self._table: list[int] = []
        self._length = 0

    def prefill(self, prompt: Sequence[int]) -> Array:
        """Starts a sequence, and gives the logits of its next token."""
        if not prompt:
            raise ChatError("the prompt has no tokens")
        self._free += self._table
        self._table, self._length = [], 0
        return self._step(prompt)

    def decode(self, token: int) -> Array:
        """Adds a token to the sequence, and gives the logits of the next."""
        return self._step([token])

    def generate(self, prompt: Sequence[int]) -> Iterator[int]:
        """The likeliest token, again and again."""
        logits = self.prefill(prompt)
        while True:
            token = int(logits.argmax())
            yield token
            logits = self.decode(token)

    def _step(self, tokens: Sequence[int]) -> Array:
        length = self._length + len(tokens)
        if length > self.context:
            raise ChatError(f"{length} tokens do not fit in the context of {self.context}")
        while len(self._table) * BLOCK_SIZE < length:
            self._table.append(self._free.pop())
        positions = range(self._length, length)
        slots = [self._table[at // BLOCK_SIZE] * BLOCK_SIZE + at % BLOCK_SIZE for at in positions]
        self._length = length

        inputs = tokens, positions, slots, [self._table], [len(tokens) - 1], [length]
        message = b"".join(encode(np.array(each, np.int32)) for each in inputs)
        self.ranks.send([message] * len(self.ranks.processes))
        logits = np.frombuffer(b"".join(self.ranks.receive()), np.float32)
        if not np.isfinite(logits).all():
            raise ChatError("the logits are not finite; if f16 overflowed, try --type bf16")
        return logits


@contextmanager
def load(
    program: Path, checkpoint: Checkpoint, count: int = 1, dtype: str = "f16", context: int = 2048
) -> Iterator[Model]:
    """Starts `count` ranks of `program`, and gives each its share of the weights."""
    if checkpoint.kv_heads % count != 0:
        raise ChatError(f"{count} ranks do not divide the {checkpoint.kv_heads} key/value heads")
    context = min(context, checkpoint.positions)
    blocks = -(-context // BLOCK_SIZE)
    share = checkpoint.heads // count, checkpoint.kv_heads // count, checkpoint.head_size
    settings = *share, checkpoint.epsilon, checkpoint.layers, blocks, BLOCK_SIZE
    env = dict(os.environ)
    if count > 1:  # a device for each rank, and a share of the cores
        env.setdefault("UNCANNY_DEVICES", str(count))
        env.setdefault("UNCANNY_THREADS", str(max(1, len(os.sched_getaffinity(0)) // count)))

    ranks = Ranks()
    try:
        for rank in range(count):
            ranks.start([program.absolute(), rank, count, *settings], env)
        for shares in checkpoint.weights(count, TYPES[dtype], context):
            ranks.send([encode(each) for each in shares])
        if count > 1:
            root_info = ranks.receive()[0]
            ranks.send([root_info] * count)
        yield Model(ranks, context, blocks)
        ranks.stop()
    finally:
        ranks.kill()
