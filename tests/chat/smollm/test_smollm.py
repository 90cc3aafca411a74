"""The chat example on its default model, against transformers in f32. Run `make test-chat`."""

import json
from itertools import islice

import pytest
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

from chat import DEFAULT_MODEL

QUESTION = "Explain why the sky is blue, and why a sunset is red."
TOKENS = 32


@pytest.fixture(scope="module")
def tokenizer():
    return AutoTokenizer.from_pretrained(DEFAULT_MODEL)


@pytest.fixture(scope="module")
def prompt(tokenizer):
    messages = [{"role": "user", "content": QUESTION}]
    return tokenizer.apply_chat_template(messages, add_generation_prompt=True, return_dict=False)


@pytest.fixture(scope="module")
def expected(prompt):
    model = AutoModelForCausalLM.from_pretrained(DEFAULT_MODEL, dtype=torch.float32)
    sequence = model.generate(torch.tensor([prompt]), max_new_tokens=TOKENS, do_sample=False)
    tokens = sequence[0, len(prompt) :].tolist()
    assert len(tokens) == TOKENS
    return tokens


@pytest.mark.parametrize("count", [1, 3])
def test_the_greedy_tokens_are_those_of_transformers(load, prompt, expected, count):
    with load(DEFAULT_MODEL, count=count) as model:
        assert list(islice(model.generate(prompt), TOKENS)) == expected


@pytest.mark.parametrize("count", [1, 3])
def test_the_command_is_clean_under_the_checker(chat, tokenizer, expected, tmp_path, count):
    report = tmp_path / "report.json"
    launcher = ["uncanny", "check", "--json", report, "--"]
    result = chat(QUESTION, "--tokens", TOKENS, "--ranks", count, launcher=launcher)
    assert result.stdout == tokenizer.decode(expected) + "\n"
    assert json.loads(report.read_text())["findings"] == []
