"""A small Llama with random weights, in Hugging Face's files, and its logits in float64."""

import json

import ml_dtypes
import numpy as np
from safetensors.numpy import save_file

# No extent is a multiple of another by chance, and the words and channels divide unevenly.
WIDTH, HEADS, KV_HEADS, SIZE, CHANNELS, WORDS, LAYERS = 48, 12, 6, 16, 97, 101, 2
CONFIG = {
    "architectures": ["LlamaForCausalLM"],
    "model_type": "llama",
    "hidden_size": WIDTH,
    "num_attention_heads": HEADS,
    "num_key_value_heads": KV_HEADS,
    "head_dim": SIZE,
    "intermediate_size": CHANNELS,
    "vocab_size": WORDS,
    "num_hidden_layers": LAYERS,
    "max_position_embeddings": 300,
    "rms_norm_eps": 0.1,
    "rope_theta": 500.0,
}
LAYER = {
    "input_layernorm": (WIDTH,),
    "self_attn.q_proj": (HEADS * SIZE, WIDTH),
    "self_attn.k_proj": (KV_HEADS * SIZE, WIDTH),
    "self_attn.v_proj": (KV_HEADS * SIZE, WIDTH),
    "self_attn.o_proj": (WIDTH, HEADS * SIZE),
    "post_attention_layernorm": (WIDTH,),
    "mlp.gate_proj": (CHANNELS, WIDTH),
    "mlp.up_proj": (CHANNELS, WIDTH),
    "mlp.down_proj": (WIDTH, CHANNELS),
}
SHAPES = {
    "model.embed_tokens": (WORDS, WIDTH),
    "model.norm": (WIDTH,),
    "lm_head": (WORDS, WIDTH),
    **{f"model.layers.{i}.{name}": shape for i in range(LAYERS) for name, shape in LAYER.items()},
}
_random = np.random.default_rng(8)
WEIGHTS = {
    name: (
        _random.uniform(0.5, 1.5, shape)
        if len(shape) == 1
        else _random.normal(0, 1.3 / np.sqrt(shape[1]), shape)
    ).astype(ml_dtypes.bfloat16)
    for name, shape in SHAPES.items()
}


def write(folder, weights=WEIGHTS, **changes):
    """The weights go into two files. Word n is spelt "wn", and a message ends with w1."""
    folder.mkdir(exist_ok=True)
    (folder / "config.json").write_text(json.dumps(CONFIG | changes))
    for part in (0, 1):
        tensors = {f"{name}.weight": weights[name] for name in list(weights)[part::2]}
        save_file(tensors, folder / f"model-0000{part + 1}-of-00002.safetensors")
    vocabulary = {f"w{n}": n for n in range(WORDS)}
    tokenizer = {
        "added_tokens": [],
        "pre_tokenizer": {"type": "Whitespace"},
        "model": {"type": "WordLevel", "vocab": vocabulary, "unk_token": "w0"},
    }
    (folder / "tokenizer.json").write_text(json.dumps(tokenizer))
    template = "{% for message in messages %}{{ message.content }} w1 {% endfor %}"
    options = {"tokenizer_class": "PreTrainedTokenizerFast", "chat_template": template}
    (folder / "tokenizer_config.json").write_text(json.dumps(options))
    return folder


def logits(tokens, head="lm_head"):
    """Those after each token, from the whole sequence at once."""
    w = {name: value.astype(np.float64) for name, value in WEIGHTS.items()}
    count = len(tokens)
    turns = np.exp(
        1j
        * np.arange(count)[:, None, None]
        * CONFIG["rope_theta"] ** (-np.arange(0, SIZE, 2) / SIZE)
    )

    def norm(x, name):
        return x / np.sqrt((x * x).mean(-1, keepdims=True) + CONFIG["rms_norm_eps"]) * w[name]

    def heads(x, name):
        y = (x @ w[name].T).reshape(count, -1, SIZE)
        return y.repeat(HEADS // y.shape[1], axis=1)

    def rotated(x):
        return (x[..., : SIZE // 2] + 1j * x[..., SIZE // 2 :]) * turns

    x = w["model.embed_tokens"][tokens]
    for layer in (f"model.layers.{i}." for i in range(LAYERS)):
        y = norm(x, layer + "input_layernorm")
        q, k, v = (heads(y, f"{layer}self_attn.{each}_proj") for each in "qkv")
        scores = np.einsum("shd,thd->hst", rotated(q), rotated(k).conj()).real / np.sqrt(SIZE)
        shares = np.tril(np.exp(scores))
        y = np.einsum("hst,thd->shd", shares / shares.sum(-1, keepdims=True), v)
        x = x + y.reshape(count, -1) @ w[layer + "self_attn.o_proj"].T
        y = norm(x, layer + "post_attention_layernorm")
        gate, up = (y @ w[f"{layer}mlp.{each}_proj"].T for each in ("gate", "up"))
        x = x + (gate / (1 + np.exp(-gate)) * up) @ w[layer + "mlp.down_proj"].T
    return norm(x, "model.norm") @ w[head].T
