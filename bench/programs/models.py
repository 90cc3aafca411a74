"""The programs, as a user would write them for any device. The models have their published
shapes and seeded random weights, so nothing is downloaded."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

import torch
import transformers as hf
from torch import Tensor

# One run of a program, which gives a result to compare between the devices.
Run = Callable[[], Tensor]
PROMPT_TOKENS, NEW_TOKENS = 32, 16


def _images(count: int) -> dict[str, Tensor]:
    return {"pixel_values": torch.randn(count, 3, 224, 224)}


def _calibrated(model: Any) -> Any:
    """Gives BatchNorm the statistics of its inputs. Without them the activations of a random
    network dwindle to subnormal numbers, which some processors are slow at."""
    for module in model.modules():
        if isinstance(module, torch.nn.BatchNorm2d):
            module.momentum = 1.0
    with torch.no_grad():
        model.train()(**_images(2))
    return model


def _inference(model: Any, inputs: dict[str, Tensor], device: str) -> Run:
    model.eval().to(device)
    inputs = {name: value.to(device) for name, value in inputs.items()}
    return torch.inference_mode()(lambda: model(**inputs)[0])


def _training(model: Any, inputs: dict[str, Tensor], device: str) -> Run:
    optimizer = torch.optim.AdamW(model.train().to(device).parameters(), lr=1e-5)
    inputs = {name: value.to(device) for name, value in inputs.items()}

    def step() -> Tensor:
        optimizer.zero_grad()
        loss = model(**inputs).loss
        loss.backward()
        optimizer.step()
        return torch.as_tensor(loss.detach())

    return step


def resnet50(batch: int, device: str) -> Run:
    model = hf.ResNetForImageClassification(hf.ResNetConfig(num_labels=1000))
    return _inference(_calibrated(model), _images(batch), device)


def mobilenet(batch: int, device: str) -> Run:
    model = hf.MobileNetV2ForImageClassification(hf.MobileNetV2Config(num_labels=1001))
    return _inference(_calibrated(model), _images(batch), device)


def vit(batch: int, device: str) -> Run:
    model = hf.ViTForImageClassification(hf.ViTConfig(num_labels=1000))
    return _inference(model, _images(batch), device)


def bert(batch: int, device: str) -> Run:
    tokens = torch.randint(30522, (batch, 128))
    return _inference(hf.BertModel(hf.BertConfig()), {"input_ids": tokens}, device)


def smollm(dtype: torch.dtype, batch: int, device: str) -> Run:
    config = hf.LlamaConfig(
        vocab_size=49152,
        hidden_size=576,
        intermediate_size=1536,
        num_hidden_layers=30,
        num_attention_heads=9,
        num_key_value_heads=3,
        tie_word_embeddings=True,
    )
    model = hf.AutoModelForCausalLM.from_config(config, dtype=dtype).eval().to(device)
    prompt = torch.randint(3, config.vocab_size, (batch, PROMPT_TOKENS)).to(device)
    length = {"min_new_tokens": NEW_TOKENS, "max_new_tokens": NEW_TOKENS}
    options = {"do_sample": False, "return_dict_in_generate": True, "output_logits": True}
    return lambda: model.generate(prompt, **length, **options).logits[0]


def resnet18(batch: int, device: str) -> Run:
    sizes = {"hidden_sizes": [64, 128, 256, 512], "depths": [2] * 4, "layer_type": "basic"}
    model = hf.ResNetForImageClassification(hf.ResNetConfig(**sizes, num_labels=1000))
    return _training(model, {**_images(batch), "labels": torch.randint(1000, (batch,))}, device)


def gpt2(batch: int, device: str) -> Run:
    tokens = torch.randint(50257, (batch, 128))
    model = hf.GPT2LMHeadModel(hf.GPT2Config())
    return _training(model, {"input_ids": tokens, "labels": tokens}, device)


PROGRAMS: dict[str, Callable[[str], Run]] = {
    "ResNet-50, 8 images": partial(resnet50, 8),
    "MobileNetV2, 8 images": partial(mobilenet, 8),
    "ViT-B, 4 images": partial(vit, 4),
    "BERT base, 8x128 tokens": partial(bert, 8),
    f"SmolLM2-135M f32, {NEW_TOKENS} new tokens": partial(smollm, torch.float32, 1),
    f"SmolLM2-135M bf16, {NEW_TOKENS} new tokens": partial(smollm, torch.bfloat16, 1),
    "ResNet-18 AdamW step, 8 images": partial(resnet18, 8),
    "GPT-2 AdamW step, 2x128 tokens": partial(gpt2, 2),
}
