"""The rule of portable graphs: no result may rest on how TensorFlow was built, or on its Unicode.

A graph may use only the ops that are listed here. Before you add one, check it under the builds
of `make test-runtimes`.
"""

import re

import tensorflow as tf


def _ops(*lines):
    return set(" ".join(lines).split())


# Without SSE4.2, Eigen's vector code orders 64-bit integers wrongly. These take no such input.
ORDERING = _ops(
    "ArgMax ArgMin ClipByValue Greater GreaterEqual Less LessEqual Max Maximum Min Minimum",
    "SegmentMax SegmentMin TopKV2 UnsortedSegmentMax UnsortedSegmentMin UpperBound",
)
REGEXES = _ops("StaticRegexFullMatch StaticRegexReplace")
ANY_TYPE = _ops(
    # Functions and control.
    "Assert Const Identity If NoOp PartitionedCall Placeholder StatefulPartitionedCall",
    "StatelessIf StatelessWhile While",
    # Moving values.
    "BroadcastTo ConcatV2 EnsureShape ExpandDims Fill GatherV2 OnesLike Pack Pad RaggedGather",
    "RaggedRange RaggedTensorToTensor Range Reshape ReverseV2 Roll ScatterNd SelectV2 Shape Size",
    "Squeeze StridedSlice TensorListConcatV2 TensorListReserve TensorListSetItem",
    "TensorScatterUpdate Tile Transpose Unpack Where ZerosLike",
    # Arithmetic that is exact, or that IEEE 754 rounds in one way.
    "Add AddV2 All Any BitwiseAnd BitwiseXor Cast Cumprod Cumsum DenseBincount Equal FloorDiv",
    "FloorMod LogicalAnd LogicalNot LogicalOr MatMul Mul Neg NotEqual Prod RightShift Sqrt Sub Sum",
    "UnsortedSegmentSum",
    # Strings as bytes. The hash is a fingerprint, which never changes.
    "AsString DecodePaddedRaw DecodeRaw ParseExampleV2 ReduceJoin StringJoin StringLength",
    "StringLower StringSplit StringSplitV2 StringToHashBucketFast Substr UnsortedSegmentJoin",
    # Decoding UTF-8 needs no table. Encoding does: releases differ on noncharacters.
    "UnicodeDecodeWithOffsets",
)
WIDE = {tf.int64.as_datatype_enum, tf.uint64.as_datatype_enum}
# What a pattern may escape: a code point, any byte, or punctuation. Flags may fold case.
NEEDS_UNICODE = re.compile(r"\\(?![xC\W])|\(\?(?!:)|\[:")


def breaches(graph_def):
    """Returns what is wrong with each op that breaks the rule."""
    functions = [each.node_def for each in graph_def.library.function]
    found = (_breach(node) for nodes in (graph_def.node, *functions) for node in nodes)
    return sorted(set(filter(None, found)))


def breaches_of(function, *specs):
    return breaches(tf.function(function).get_concrete_function(*specs).graph.as_graph_def())


def _breach(node):
    if node.op in ORDERING:
        return f"{node.op} orders 64-bit integers" if node.attr["T"].type in WIDE else None
    if node.op in REGEXES:
        pattern = node.attr["pattern"].s.decode()
        return (
            f"{pattern} needs Unicode" if NEEDS_UNICODE.search(pattern.replace(r"\\", "")) else None
        )
    if node.op == "StringLower" and node.attr["encoding"].s:
        return "StringLower lowers more than ASCII"
    return None if node.op in ANY_TYPE else f"{node.op} is not listed"
