"""The few fields of an ONNX file that we edit. Protobuf carries the others along untouched.

The onnx package has them all, but importing it would add over half a second to every command that
reads a suggestion.
"""

from typing import Any, TypeAlias

from google.protobuf.descriptor_pb2 import FieldDescriptorProto, FileDescriptorProto
from google.protobuf.message_factory import GetMessages

Message: TypeAlias = Any

FLOAT, UINT8 = 1, 2
"""Types of tensor."""
INTS = 7
"""A type of attribute."""

_FIELDS = {
    "Model": ["optional Graph graph 7", "repeated Opset opset_import 8"],
    "Opset": ["optional string domain 1", "optional int64 version 2"],
    "Graph": ["repeated Node node 1", "repeated Tensor initializer 5"],
    "Node": [
        "repeated string input 1",
        "repeated string output 2",
        "optional string op_type 4",
        "repeated Attribute attribute 5",
        "optional string domain 7",
    ],
    "Attribute": ["optional string name 1", "repeated int64 ints 8", "optional int32 type 20"],
    "Tensor": [
        "optional int32 data_type 2",
        "repeated float float_data 4",
        "repeated int32 int32_data 5",
        "optional string name 8",
    ],
}


def _field(declaration: str) -> FieldDescriptorProto:
    label, kind, name, number = declaration.split()
    typed = {"type_name": kind} if kind in _FIELDS else {"type": f"TYPE_{kind.upper()}"}
    return FieldDescriptorProto(
        name=name, number=int(number), label=f"LABEL_{label.upper()}", **typed
    )


_MESSAGES = [{"name": name, "field": map(_field, fields)} for name, fields in _FIELDS.items()]
_TYPES = GetMessages([FileDescriptorProto(name="onnx.proto", message_type=_MESSAGES)])
Model, Node = _TYPES["Model"], _TYPES["Node"]
