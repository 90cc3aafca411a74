"""ATB's Rope, ReshapeAndCache, SelfAttention and PagedAttention."""

import numpy as np
import pytest
from aclnn import FLOATS, bf16, f16, f32
from arrays import assert_close, poisoned
from atb import ADDR, DIM, DTYPE, PARAM, Host, atb, normal, refused, wide
from numpy.testing import assert_array_equal

__all__ = ["atb"]
each_float = pytest.mark.parametrize("dtype", FLOATS, ids=str)
HEADS, KEY_HEADS, SIZE, BLOCK = 4, 2, 16, 4
SETTINGS = {"headNum": HEADS, "kvHeadNum": KEY_HEADS, "qkScale": 0.25}
PREFILL = SETTINGS | {"calcType": 3}
NORM, ALIBI, NORM_COMPRESS, SPEC = 1, 2, 3, 3
LENGTHS = [5, 1, 0, 11]


def turned(x, parts):
    """Each of so many parts of the last axis has its halves (a, b) turned into (-b, a)."""
    split = x.reshape(*x.shape[:-1], parts, 2, -1)
    return np.stack([-split[..., 1, :], split[..., 0, :]], -2).reshape(x.shape)


@pytest.mark.parametrize(("dtype", "table_type"), [(f16, f16), (bf16, f32), (f32, f32)], ids=str)
@pytest.mark.parametrize(
    ("size", "coefficient"), [(16, 2), (16, 4), (16, 16), (16, 8), (8, 4), (4, 2), (6, 3)]
)
def test_rope(atb, rng, dtype, table_type, size, coefficient):
    """The same bytes give the same result, whether the heads of q and k are apart or not."""
    shared = coefficient == size // 2
    q, k = normal(rng, (6, HEADS, size), dtype), normal(rng, (6, KEY_HEADS, size), dtype)
    tables = normal(rng, (2, 6, size // 2 if coefficient >= size // 2 else size), table_type)
    tables[0, 0], tables[1, 0] = 1, 0  # position 0
    tables = tables.repeat(1 + (coefficient == size), -1)
    cos, sin = tables.astype(float).repeat(1 + shared, -1)[:, :, None]
    parts = (size if shared else coefficient) // 2
    expected = [x * cos + turned(x, parts) * sin for x in wide(q, k)]
    rope = atb.Rope(rotaryCoeff=coefficient, cosFormat=dtype == bf16)
    flat = [q.reshape(6, -1), k.reshape(6, -1)]
    for inputs, out in ([q, k], None), ([flat[0], k], None), (flat, None), (flat, flat):
        for found, exact in zip(rope(*inputs, *tables, Host([6]), out=out), expected, strict=True):
            assert_close(found.reshape(exact.shape), exact, 2, np.abs(exact).max())


@pytest.mark.parametrize("dtype", [f16, np.dtype("i1")], ids=str)
def test_reshape_and_cache(atb, rng, dtype):
    def draw(*shape):
        return rng.integers(-99, 99, shape).astype(dtype)

    new, caches = [draw(4, 2, 8), draw(4, 2, 5)], [draw(3, BLOCK, 2, 8), draw(3, BLOCK, 2, 5)]
    slots = np.array([11, -1, 0, 6], np.int32)
    before, expected = [each.copy() for each in caches], [each.copy() for each in caches]
    for cache, tokens in zip(expected, new, strict=True):
        cache[[2, 0, 1], [3, 0, 2]] = tokens[[0, 2, 3]]

    store = atb.ReshapeAndCache()
    with refused(None, "input 4", "holds 12"):
        store(*new, *caches, np.array([1, 2, 12, 3], np.int32), out=caches)
    with refused(ADDR, "output 0", "in place"):
        store(*new, *caches, slots)
    with refused(DIM, "input 3", "expected [3,4,2,5]"):
        store(*new, caches[0], caches[1][:2], slots)
    for pair in zip(caches, before, strict=True):
        assert_array_equal(*pair)
    for pair in zip(store(*new, *caches, slots, out=caches), expected, strict=True):
        assert_array_equal(*pair)
    atb.ReshapeAndCache(kvCacheCfg=1)(new[0], before[0], slots, out=before[:1])
    assert_array_equal(before[0], expected[0])


def attend(q, k, v, bias=0.0, scale=0.25):
    """One sequence of [tokens, heads, size]. The bias broadcasts to [heads, queries, keys]."""
    if len(k) == 0:
        return np.zeros((len(q), HEADS, v.shape[2]))
    q, k, v = wide(q, k.repeat(HEADS // KEY_HEADS, 1), v.repeat(HEADS // KEY_HEADS, 1))
    powers = np.exp(np.einsum("qhd,khd->hqk", q, k) * scale + bias)
    return np.einsum("hqk,khd->qhd", powers / powers.sum(-1, keepdims=True), v)


def assert_attended(found, expected):
    assert_close(found.reshape(expected.shape), expected, 16 if found.dtype == f32 else 1, 4.0)


def draw_tokens(rng, dtype, count, value_size=SIZE):
    shapes = (HEADS, SIZE), (KEY_HEADS, SIZE), (KEY_HEADS, value_size)
    return [normal(rng, (count, *shape), dtype) for shape in shapes]


def prefill(q, k, v, bias=None, **more):
    """The bias is [sequences, heads, queries, keys], or broadcasts to that."""
    bias = np.broadcast_to(0.0 if bias is None else bias, (len(LENGTHS), HEADS, 12, 12))
    ends = np.cumsum(LENGTHS)
    return np.concatenate(
        [
            attend(*(x[end - n : end] for x in (q, k, v)), each[:, :n, :n], **more)
            for n, end, each in zip(LENGTHS, ends, bias, strict=True)
        ]
    )


@each_float
def test_prefill_layouts(atb, rng, dtype):
    q, k, v = draw_tokens(rng, dtype, 17, value_size=24)
    attention, lengths = atb.SelfAttention(**PREFILL), Host(LENGTHS)
    expected = prefill(q, k, v)
    for shape, result in [
        (lambda x: x, (17, HEADS, 24)),
        (lambda x: x.reshape(17, -1), (17, HEADS * 24)),
        (lambda x: x[None], (1, 17, HEADS, 24)),
    ]:
        found = attention(*map(shape, (q, k, v)), lengths)
        assert found.shape == result
        assert_attended(found, expected)
    assert_attended(attention(q, k, v, lengths, out=[poisoned((17, 96), dtype)]), expected)

    # The same operation and shapes, so only the host data says that the plan is stale.
    padded = attention(q, k, v, Host([9, 0, 0, 0]))
    assert_attended(padded[:9], attend(q[:9], k[:9], v[:9]))
    assert not padded[9:].any()

    latent = atb.SelfAttention(**PREFILL, qScale=0.5, mlaVHeadSize=8)
    assert_attended(latent(q, k, lengths), prefill(q, k, k[..., :8], scale=0.125))


@pytest.mark.parametrize(
    ("dtype", "kernel", "hidden"),
    [(f16, 0, -np.inf), (f16, 0, -50000), (f16, 1, 1), (bf16, 0, 1), (bf16, 0, -np.inf)],
    ids=str,
)
def test_prefill_mask_conventions(atb, rng, dtype, kernel, hidden):
    tokens, lengths = draw_tokens(rng, dtype, 17), Host(LENGTHS)
    settings = PREFILL | {"kernelType": kernel, "maskType": NORM}
    causal = np.triu(np.ones((12, 12), bool), 1)
    for shape in (12, 12), (4, 12, 12), (4, 1, 12), (4, HEADS, 12, 12):
        hides = rng.random(shape) < 0.4
        hides[..., 0] = False
        mask, bias = np.where(hides, hidden, 0).astype(dtype), np.where(hides, -np.inf, 0)
        bias = bias[:, None] if len(shape) == 3 else bias
        found = atb.SelfAttention(**settings)(*tokens, mask, lengths)
        assert_attended(found, prefill(*tokens, bias))
    expected = prefill(*tokens, np.where(causal, -np.inf, 0))
    mask = np.where(causal, hidden, 0).astype(dtype)
    assert_attended(atb.SelfAttention(**settings, isTriuMask=1)(*tokens, mask, lengths), expected)
    triangle = np.triu(np.full((128, 128), hidden, dtype), 1)
    compressed = atb.SelfAttention(**settings | {"maskType": NORM_COMPRESS})
    assert_attended(compressed(*tokens, triangle, lengths), expected)


@each_float
def test_prefill_with_alibi(atb, rng, dtype):
    tokens = draw_tokens(rng, dtype, 17)
    for shape in (HEADS, 12, 12), (4, HEADS, 12, 12):
        bias = normal(rng, shape, dtype)
        found = atb.SelfAttention(**PREFILL, maskType=ALIBI)(*tokens, bias, Host(LENGTHS))
        assert_attended(found, prefill(*tokens, *wide(bias)))


class Paged:
    """Caches for LENGTHS in shuffled blocks. What no sequence reaches is NaN, or no block."""

    def __init__(self, rng, dtype):
        self.sequences = [draw_tokens(rng, dtype, n, value_size=24)[1:] for n in LENGTHS]
        self.caches = [np.full((12, BLOCK, KEY_HEADS, size), np.nan, dtype) for size in (SIZE, 24)]
        self.tables = rng.permutation(12).reshape(4, 3).astype(np.int32)
        for table, sequence in zip(self.tables, self.sequences, strict=True):
            at = np.arange(len(sequence[0]))
            for cache, tokens in zip(self.caches, sequence, strict=True):
                cache[table[at // BLOCK], at % BLOCK] = tokens
            table[-(-len(at) // BLOCK) :] = -1
        self.inputs = [*self.caches, self.tables, Host(LENGTHS)]

    def decode(self, q, bias=0.0):
        bias = np.broadcast_to(bias, (4, HEADS, 1, 12))
        each = zip(q, self.sequences, bias, strict=True)
        return np.concatenate([attend(x[None], *kv, b[..., : len(kv[0])]) for x, kv, b in each])


@each_float
def test_decode(atb, rng, dtype):
    paged, q = Paged(rng, dtype), normal(rng, (4, HEADS, SIZE), dtype)
    expected = paged.decode(q)
    assert_attended(atb.PagedAttention(**SETTINGS)(q, *paged.inputs), expected)

    hides = rng.random((4, 1, 12)) < 0.4
    hides[..., 0] = False
    mask = np.where(hides, -10000, 0)
    found = atb.PagedAttention(**SETTINGS, maskType=NORM)(q, *paged.inputs, mask.astype(dtype))
    assert_attended(found, paged.decode(q, mask[:, None]))
    bias = normal(rng, (4, HEADS, 1, 12), dtype)
    found = atb.PagedAttention(**SETTINGS, maskType=ALIBI)(q, *paged.inputs, bias)
    assert_attended(found, paged.decode(q, *wide(bias)))

    some, status = atb.PagedAttention(**SETTINGS, batchRunStatusEnable=True), Host([1, 0, 0, 1])
    assert_attended(some(q, *paged.inputs, status), expected * [[[1]], [[0]], [[0]], [[1]]])
    for tables in paged.tables, paged.tables[[0, 3]]:
        found = some(q[[0, 3]], *paged.caches, tables, Host(LENGTHS), status)
        assert_attended(found, expected[[0, 3]])

    paged.sequences = [(k, k[..., :8]) for k, _ in paged.sequences]
    latent = atb.PagedAttention(**SETTINGS, mlaVHeadSize=8)
    assert_attended(latent(q, paged.caches[0], *paged.inputs[2:]), paged.decode(q))


@each_float
def test_speculative_decode(atb, rng, dtype):
    paged, counts = Paged(rng, dtype), [2, 1, 0, 3]
    q = normal(rng, (6, HEADS, SIZE), dtype)
    masks = [
        np.triu(np.full((m, 12), -1e4), n - m + 1) for m, n in zip(counts, LENGTHS, strict=True)
    ]
    each = zip(np.split(q, np.cumsum(counts)[:-1]), paged.sequences, masks, strict=True)
    expected = np.concatenate([attend(x, *kv, mask[:, : len(kv[0])]) for x, kv, mask in each])
    attention = atb.PagedAttention(**SETTINGS, maskType=SPEC, calcType=1)
    found = attention(q, *paged.inputs, np.concatenate(masks).astype(dtype), Host(counts))
    assert_attended(found, expected)


def test_bad_tables_and_lengths_are_refused(atb, rng):
    paged, (q, k, v) = Paged(rng, f16), draw_tokens(rng, f16, 4)
    decode, attention = atb.PagedAttention(**SETTINGS), atb.SelfAttention(**PREFILL)
    masked, rope = atb.SelfAttention(**PREFILL, maskType=NORM), atb.Rope(rotaryCoeff=2)
    table = np.ones((4, SIZE), f16)
    for status, words, operation, inputs in [
        (DIM, "13 keys", decode, [q, *paged.inputs[:3], Host([1, 1, 1, 13])]),
        (PARAM, "item 1 of input 4", decode, [q, *paged.inputs[:3], Host([1, -1, 1, 1])]),
        (ADDR, "hostData", decode, [q, *paged.inputs[:3], np.ones(4, np.int32)]),
        (DIM, "3 tokens", decode, [q[:3], *paged.inputs]),
        (DIM, "a row for each of 4", decode, [q, *paged.caches, paged.tables[:3], Host(LENGTHS)]),
        (DIM, "headNum", decode, [k, *paged.inputs]),
        (DIM, "add up to more", attention, [q, k, v, Host([3, 2])]),
        (DIM, "add up to less", attention, [q[None], k[None], v[None], Host([3])]),
        (DIM, "3 tokens", attention, [q, k[:3], v, Host([3])]),
        (DIM, "4 keys", masked, [q, k, v, np.zeros((3, 3), f16), Host([4])]),
        (DTYPE, "outDataType", atb.SelfAttention(**PREFILL, outDataType=f32), [q, k, v, Host([4])]),
        (DTYPE, "outDataType", atb.PagedAttention(**SETTINGS, outDataType=f32), [q, *paged.inputs]),
        (DIM, "3 rows", rope, [q, k, table[:3], table[:3], Host([4])]),
        (DIM, "rotaryCoeff is 6", atb.Rope(rotaryCoeff=6), [q, k, table, table, Host([4])]),
    ]:
        with refused(status, words):
            operation(*inputs)
    for block in -1, 12:
        paged.tables[3, 2] = block
        with refused(None, "input 3", f"holds {block}"):
            decode(q, *paged.inputs)


def test_modes_are_refused_by_name(atb):
    for kind, settings, words in [
        ("Rope", {"cosFormat": 2}, "cosFormat is 2"),
        ("ReshapeAndCache", {"compressType": 1}, "COMPRESS_TYPE_KVHEAD,"),
        ("ReshapeAndCache", {"kvCacheCfg": 2}, "K_CACHE_V_CACHE_NZ"),
        ("SelfAttention", SETTINGS, "calcType is UNDEFINED"),
        ("SelfAttention", PREFILL | {"calcType": 4}, "PREFIX_ENCODER"),
        ("SelfAttention", PREFILL | {"maskType": 8}, "MASK_TYPE_SLIDING_WINDOW_COMPRESS"),
        ("SelfAttention", PREFILL | {"quantType": 3}, "TYPE_QUANT_QKV_ONLINE"),
        ("SelfAttention", PREFILL | {"kernelType": 2}, "KERNELTYPE_EXP_M8V2"),
        ("SelfAttention", PREFILL | {"clampType": 1}, "CLAMP_TYPE_MIN_MAX"),
        ("SelfAttention", PREFILL | {"kvcacheCfg": 1}, "K_BYPASS_V_BYPASS"),
        ("SelfAttention", PREFILL | {"scaleType": 1}, "SCALE_TYPE_LOGN"),
        ("SelfAttention", PREFILL | {"inputLayout": 1}, "TYPE_BNSD"),
        ("SelfAttention", PREFILL | {"cacheType": 1}, "CACHE_TYPE_SWA"),
        ("SelfAttention", PREFILL | {"isTriuMask": 1}, "isTriuMask"),
        ("SelfAttention", PREFILL | {"windowSize": 8}, "windowSize"),
        ("SelfAttention", PREFILL | {"batchRunStatusEnable": 1}, "batchRunStatusEnable"),
        ("SelfAttention", PREFILL | {"kvHeadNum": 3}, "multiple of kvHeadNum"),
        ("PagedAttention", {}, "headNum"),
        ("PagedAttention", SETTINGS | {"qkScale": np.inf}, "finite"),
        ("PagedAttention", SETTINGS | {"maskType": 4}, "MASK_TYPE_MASK_FREE"),
        ("PagedAttention", SETTINGS | {"maskType": NORM, "calcType": 1}, "CALC_TYPE_SPEC"),
        ("PagedAttention", SETTINGS | {"quantType": 1}, "TYPE_DEQUANT_FUSION"),
        ("PagedAttention", SETTINGS | {"hasQuantOffset": 1}, "hasQuantOffset"),
        ("PagedAttention", SETTINGS | {"compressType": 2}, "COMPRESS_TYPE_KVHEAD_ROPE"),
        ("PagedAttention", SETTINGS | {"scaleType": 1}, "SCALE_TYPE_LOGN"),
        ("PagedAttention", SETTINGS | {"inputLayout": 1}, "TYPE_BNSD"),
    ]:
        with refused(PARAM, "CreateOperation", words):
            atb.create(kind, settings)
