"""Chats with a Hugging Face Llama that runs as ATB graphs. Each answer is streamed, greedily."""

from __future__ import annotations

import argparse
import os
import sys
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from checkpoint import TYPES, ChatError, Checkpoint
from ranks import Model, load

DEFAULT_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("prompt", nargs="?", help="without one, each line of standard input is a turn")
    add("--model", default=DEFAULT_MODEL, help="a name on the Hub, or a folder (%(default)s)")
    add("--ranks", type=positive, default=1, help="processes that share the model (%(default)s)")
    add("--type", choices=TYPES, default="f16", help="of weights and activations (%(default)s)")
    add("--tokens", type=positive, default=256, help="the most in an answer (%(default)s)")
    add("--context", type=positive, default=2048, help="tokens that the cache holds (%(default)s)")
    add("--program", type=Path, default="chat_demo", help="what build.sh made (./%(default)s)")
    return parser.parse_args()


class Conversation:
    def __init__(self, folder: Path) -> None:
        # Only its tokenizers are used, so transformers is kept from spending seconds on PyTorch.
        sys.modules["torch"] = None  # type: ignore[assignment]
        os.environ.setdefault("TRANSFORMERS_VERBOSITY", "error")
        from transformers import AutoTokenizer, GenerationConfig, TextStreamer

        self.tokenizer: Any = AutoTokenizer.from_pretrained(folder)
        self.streamer: Any = TextStreamer(self.tokenizer, skip_special_tokens=True)
        self.ends = [self.tokenizer.eos_token_id]
        if (folder / "generation_config.json").exists():
            self.ends += np.ravel(GenerationConfig.from_pretrained(folder).eos_token_id).tolist()
        self.messages: list[dict[str, str]] = []

    def answer(self, model: Model, text: str, most: int) -> None:
        self.messages.append({"role": "user", "content": text})
        if self.tokenizer.chat_template:
            prompt = self.tokenizer.apply_chat_template(
                self.messages, add_generation_prompt=True, return_dict=False
            )
        else:  # a base model, which continues the text
            prompt = self.tokenizer.encode(text)
        tokens = []
        try:
            for token in islice(model.generate(prompt), most):
                if token in self.ends:
                    break
                tokens.append(token)
                self.streamer.put(np.array([token]))
        finally:
            self.streamer.end()
        self.messages.append({"role": "assistant", "content": self.tokenizer.decode(tokens)})


def main() -> None:
    given = parse_arguments()
    if not given.program.is_file():
        raise ChatError(f"{given.program} is missing; build.sh makes it, and --program names it")
    checkpoint = Checkpoint.open(given.model)
    with load(given.program, checkpoint, given.ranks, given.type, given.context) as model:
        conversation = Conversation(checkpoint.folder)
        for turn in sys.stdin if given.prompt is None else [given.prompt]:
            conversation.answer(model, turn.rstrip("\r\n"), given.tokens)


if __name__ == "__main__":
    try:
        main()
    except (ChatError, OSError, ValueError) as error:
        sys.exit(f"chat: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
