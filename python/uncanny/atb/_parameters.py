"""The parameters of each operation: the names and defaults of <atb/infer_op_params.h>, in the order
and the types of <uncanny/atb_params.h>."""

import ctypes as c
import numbers
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from ._library import ELEMENT_TYPES, UNDEFINED

# The nested struct that a norm's layerType chooses.
_GROUPS = {1: "normParam", 2: "preNormParam", 3: "postNormParam"}
_PLAIN, _FUSED = ("normParam",), ("preNormParam", "postNormParam")


class _List(c.Structure):
    _fields_ = [("items", c.c_void_p), ("count", c.c_uint64)]


@dataclass(frozen=True)
class Field:
    name: str
    ctype: Any = c.c_int32  # of each item, where the default is a tuple
    default: Any = 0
    names: Mapping[str, int] = field(default_factory=dict)
    groups: tuple[str, ...] = ()

    @property
    def keys(self) -> list[str]:
        return [f"{group}.{self.name}" for group in self.groups] or [self.name]

    def read(self, key: str, value: Any) -> Any:
        if isinstance(self.default, tuple):
            is_list = isinstance(value, Iterable) and not isinstance(value, str)
            return tuple(self._integer(key, item) for item in (value if is_list else [value]))
        if self.ctype is c.c_char_p:
            if not isinstance(value, str) or "\0" in value:
                raise ValueError(f"{key} is {value!r}; it must be a text")
            return value
        if self.ctype is c.c_float:
            if not isinstance(value, numbers.Real):
                raise ValueError(f"{key} is {value!r}; it must be a number")
            return c.c_float(float(value)).value
        return self._integer(key, value)

    def _integer(self, key: str, value: Any) -> int:
        if isinstance(value, str) and value.upper() in self.names:
            return self.names[value.upper()]
        if not isinstance(value, numbers.Integral):
            others = f", or one of {', '.join(self.names)}" if self.names else ""
            raise ValueError(f"{key} is {value!r}; it must be a whole number{others}")
        if (self.ctype(int(value)).value or 0) != value:
            raise ValueError(f"{key} is {value}, which its type cannot hold")
        return int(value)


@dataclass(frozen=True)
class Kind:
    name: str
    number: int
    fields: list[Field]

    def read(self, parameters: Mapping[str, Any]) -> dict[str, Any]:
        """The value of every field, by its name. Raises ValueError for a wrong name or value."""
        if not isinstance(parameters, Mapping):
            raise TypeError(f"{self.name}: the parameters are {parameters!r}; they must be a dict")
        known = {key: each for each in self.fields for key in each.keys}
        given = {}
        try:
            for key, value in _flattened(parameters):
                if key not in known:
                    raise ValueError(f"there is no parameter {key!r}; there are {', '.join(known)}")
                if key in given:
                    raise ValueError(f"{key} is given twice")
                given[key] = known[key].read(key, value)
        except ValueError as error:
            raise ValueError(f"{self.name}: {error}") from None
        group = _GROUPS.get(given.get("layerType", 0))
        return {
            each.name: given.get(f"{group}.{each.name}" if each.groups else each.name, each.default)
            for each in self.fields
        }

    @cached_property
    def _struct(self) -> Any:
        members = [
            (each.name, _List if isinstance(each.default, tuple) else each.ctype)
            for each in self.fields
        ]
        return type(self.name, (c.Structure,), {"_fields_": members})

    def lower(self, values: Mapping[str, Any]) -> Any:
        """The C struct, which keeps its lists and texts alive."""
        members = []
        for each in self.fields:
            value = values[each.name]
            if isinstance(value, tuple):
                value = _List(c.cast((each.ctype * len(value))(*value), c.c_void_p), len(value))
            members.append(value.encode() if isinstance(value, str) else value)
        return self._struct(*members)


def _flattened(parameters: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in parameters.items():
        if isinstance(value, Mapping):
            yield from _flattened(value, f"{prefix}{name}.")
        else:
            yield f"{prefix}{name}", value


def _enum(
    name: str, prefix: str, names: str, first: int = 0, groups: tuple[str, ...] = ()
) -> Field:
    numbered = {prefix + each: number for number, each in enumerate(names.split(), first)}
    return Field(name, default=first, names=numbered, groups=groups)


def _flag(name: str, default: bool = False, groups: tuple[str, ...] = ()) -> Field:
    return Field(name, default=int(default), names={"FALSE": 0, "TRUE": 1}, groups=groups)


def _real(name: str, default: float, groups: tuple[str, ...] = ()) -> Field:
    return Field(name, c.c_float, default, groups=groups)


def _element_type(name: str) -> Field:
    names = {"ACL_DT_UNDEFINED": UNDEFINED}
    return Field(name, default=UNDEFINED, names=names | {n: v for _, n, v, _ in ELEMENT_TYPES})


def _norm(prefix: str) -> list[Field]:
    quantised = "UNDEFINED INT4 INT8 INT16 FLOAT8 FLOAT16"
    return [
        _enum("layerType", prefix, "UNDEFINED NORM PRENORM POSTNORM"),
        _enum("quantType", "QUANT_", quantised, groups=_PLAIN + _FUSED),
        _real("epsilon", 1e-5, _PLAIN + _FUSED),
    ]


_DYNAMIC = _enum(
    "dynamicQuantType", "DYNAMIC_QUANT_", "UNDEFINED SYMMETRIC ASYMMETRIC", groups=_PLAIN
)
_COMPRESSION = _enum("compressType", "COMPRESS_TYPE_", "UNDEFINED KVHEAD KVHEAD_ROPE")
_ATTENTION_QUANTISATION = _enum(
    "quantType", "TYPE_", "QUANT_UNDEFINED DEQUANT_FUSION QUANT_QKV_OFFLINE QUANT_QKV_ONLINE"
)
_ATTENTION_LAYOUT = [
    _enum("scaleType", "SCALE_TYPE_", "TOR LOGN"),
    _enum("inputLayout", "TYPE_", "BSND BNSD"),
    Field("mlaVHeadSize", c.c_uint32),
]
_RANKS = [
    Field("rank"),
    Field("rankSize"),
    Field("rankRoot"),
    _enum("commMode", "COMM_", "MULTI_PROCESS MULTI_THREAD"),
    Field("hcclComm", c.c_void_p),
    Field("backend", c.c_char_p, "hccl"),
    Field("rankTableFile", c.c_char_p, ""),
    Field("commDomain", c.c_char_p, ""),
]

_ACTIVATION = [
    _enum(
        "activationType",
        "ACTIVATION_",
        "UNDEFINED RELU GELU FAST_GELU SWISH LOG SWIGLU_FORWARD SWIGLU_BACKWARD SIGMOID "
        "FASTER_GELU_FORWARD",
    ),
    Field("dim", default=-1),
    _enum("geluMode", "", "TANH_MODE NONE_MODE"),
    _real("scale", 1),
]
_ELEWISE = [
    _enum(
        "elewiseType",
        "ELEWISE_",
        "UNDEFINED CAST MULS COS SIN NEG QUANT LOGICAL_NOT ADD MUL REALDIV LOGICAL_AND LOGICAL_OR "
        "LESS GREATER SUB EQUAL QUANT_PER_CHANNEL DEQUANT_PER_CHANNEL DYNAMIC_QUANT TANH",
    ),
    _element_type("outTensorType"),
    _real("mulsParam.varAttr", 0),
    _real("quantParam.inputScale", 1),
    _flag("quantParam.asymmetric"),
    Field("quantParam.inputOffset"),
]
_TRANSDATA = [
    _enum("transdataType", "", "UNDEFINED FRACTAL_NZ_TO_ND ND_TO_FRACTAL_NZ"),
    Field("outCrops", c.c_int64, (0, 0)),
]
_RMS_NORM = [
    *_norm("RMS_NORM_"),
    _flag("hasBias", groups=_FUSED),
    _flag("rstd", groups=_PLAIN),
    _enum("precisionMode", "HIGH_", "PRECISION_MODE PERFORMANCE_MODE", groups=_PLAIN),
    _enum("modelType", "", "LLAMA_MODEL GEMMA_MODEL", groups=_PLAIN),
    _DYNAMIC,
]
_LAYER_NORM = [
    *_norm("LAYER_NORM_"),
    _real("zoomScaleValue", 1, _FUSED),
    Field("opMode", c.c_uint64, groups=_FUSED),
    Field("beginNormAxis", groups=_PLAIN),
    Field("beginParamsAxis", groups=_PLAIN),
    _DYNAMIC,
]
_LINEAR = [
    _flag("transposeA"),
    _flag("transposeB", True),
    _flag("hasBias", True),
    _element_type("outDataType"),
    _flag("enAccum"),
    _enum("matmulType", "MATMUL_", "UNDEFINED EIN_SUM"),
    _enum("quantMode", "", "QUANT_UNDEFINED PER_CHANNEL PER_TOKEN"),
]
_RESHAPE_AND_CACHE = [_COMPRESSION, _enum("kvCacheCfg", "K_CACHE_V_", "CACHE BYPASS CACHE_NZ")]
_SELF_ATTENTION = [
    _ATTENTION_QUANTISATION,
    _element_type("outDataType"),
    Field("headNum"),
    Field("kvHeadNum"),
    _real("qScale", 1),
    _real("qkScale", 1),
    _flag("batchRunStatusEnable"),
    _flag("isTriuMask"),
    _enum("calcType", "", "UNDEFINED ENCODER DECODER PA_ENCODER PREFIX_ENCODER"),
    _enum("kernelType", "KERNELTYPE_", "DEFAULT HIGH_PRECISION EXP_M8V2"),
    _enum("clampType", "CLAMP_TYPE_", "UNDEFINED MIN_MAX"),
    _real("clampMin", 0),
    _real("clampMax", 0),
    _enum(
        "maskType",
        "MASK_TYPE_",
        "UNDEFINED NORM ALIBI NORM_COMPRESS ALIBI_COMPRESS ALIBI_COMPRESS_SQRT "
        "ALIBI_COMPRESS_LEFT_ALIGN SLIDING_WINDOW_NORM SLIDING_WINDOW_COMPRESS",
    ),
    _enum("kvcacheCfg", "K_", "CACHE_V_CACHE BYPASS_V_BYPASS"),
    *_ATTENTION_LAYOUT,
    _enum("cacheType", "CACHE_TYPE_", "NORM SWA"),
    Field("windowSize", c.c_uint32),
]
_PAGED_ATTENTION = [
    Field("headNum"),
    _real("qkScale", 1),
    Field("kvHeadNum"),
    _enum(
        "maskType",
        "",
        "UNDEFINED MASK_TYPE_NORM MASK_TYPE_ALIBI MASK_TYPE_SPEC MASK_TYPE_MASK_FREE "
        "MASK_TYPE_NORM_COMPRESS",
    ),
    _flag("batchRunStatusEnable"),
    _ATTENTION_QUANTISATION,
    _element_type("outDataType"),
    _flag("hasQuantOffset"),
    _COMPRESSION,
    _enum("calcType", "CALC_TYPE_", "UNDEFINED SPEC"),
    *_ATTENTION_LAYOUT,
]
_SPLIT = [Field("splitDim"), Field("splitNum", default=2), Field("splitSizes", default=())]
_REDUCE = [_enum("reduceType", "REDUCE_", "UNDEFINED MAX MIN SUM"), Field("axis", c.c_int64, ())]
_ALL_REDUCE = [
    *_RANKS,
    Field("allReduceType", c.c_char_p, "sum"),
    _enum("quantType", "QUANT_TYPE_", "UNDEFINED PER_TENSOR PER_CHANNEL"),
    _element_type("outDataType"),
]
_LINEAR_PARALLEL = [
    *_RANKS,
    _flag("transWeight", True),
    _flag("hasResidual"),
    _enum("type", "", "LINEAR_ALL_REDUCE LINEAR_REDUCE_SCATTER ALL_GATHER_LINEAR PURE_LINEAR"),
    _flag("keepIntermediate"),
    _enum("quantType", "QUANT_TYPE_", "UNDEFINED PER_TENSOR PER_CHANNEL PER_GROUP PER_TOKEN", -1),
    Field("quantGroupSize"),
    _element_type("outDataType"),
]

KINDS = [
    Kind("ActivationOperation", 1, _ACTIVATION),
    Kind("ElewiseOperation", 2, _ELEWISE),
    Kind("TransdataOperation", 3, _TRANSDATA),
    Kind("RmsNormOperation", 6, _RMS_NORM),
    Kind("LayerNormOperation", 7, _LAYER_NORM),
    Kind("LinearOperation", 8, _LINEAR),
    Kind("RopeOperation", 9, [Field("rotaryCoeff", default=4), Field("cosFormat")]),
    Kind("ReshapeAndCacheOperation", 10, _RESHAPE_AND_CACHE),
    Kind("SelfAttentionOperation", 11, _SELF_ATTENTION),
    Kind("PagedAttentionOperation", 12, _PAGED_ATTENTION),
    Kind("SliceOperation", 13, [Field("offsets", c.c_int64, ()), Field("size", c.c_int64, ())]),
    Kind("SplitOperation", 14, _SPLIT),
    Kind("GatherOperation", 15, [Field("axis", c.c_int64), Field("batchDims", c.c_int64)]),
    Kind("ConcatOperation", 16, [Field("concatDim")]),
    Kind("TransposeOperation", 17, [Field("perm", default=())]),
    Kind("SoftmaxOperation", 18, [Field("axes", c.c_int64, ())]),
    Kind("SortOperation", 19, [Field("num", default=())]),
    Kind("ReduceOperation", 20, _REDUCE),
    Kind("AllReduceOperation", 21, _ALL_REDUCE),
    Kind("LinearParallelOperation", 22, _LINEAR_PARALLEL),
]


def kind_named(name: str) -> Kind:
    """The name may be in any letter case, and without its "Operation"."""
    for kind in KINDS:
        if kind.name.lower() in (str(name).lower(), f"{name}operation".lower()):
            return kind
    names = ", ".join(kind.name for kind in KINDS)
    raise ValueError(f"there is no operation {name!r}; there are {names}")
