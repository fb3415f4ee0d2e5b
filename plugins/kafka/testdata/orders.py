"""Writes or reads orders with Confluent's serializers.

    orders.py write|read BROKER REGISTRY TOPIC TOPIC TOPIC
"""

import json
import sys
from datetime import datetime, timezone
from decimal import Decimal
from pathlib import Path
from tempfile import TemporaryDirectory

from confluent_kafka import Consumer, Producer, TopicPartition
from confluent_kafka.schema_registry import SchemaRegistryClient
from confluent_kafka.schema_registry.avro import AvroDeserializer, AvroSerializer
from confluent_kafka.schema_registry.confluent.type import decimal_pb2
from confluent_kafka.schema_registry.json_schema import JSONSerializer
from confluent_kafka.schema_registry.protobuf import ProtobufDeserializer, ProtobufSerializer
from confluent_kafka.serialization import MessageField, SerializationContext
from google.protobuf import descriptor_pb2, descriptor_pool, message_factory, text_format, timestamp_pb2
from grpc_tools import protoc

AT = datetime(2026, 1, 2, 3, 4, 5, 6000, timezone.utc)
ID_FIELD = {"name": "id", "type": "long"}
LATER_FIELDS = [
    {"name": "total", "type": {"type": "bytes", "logicalType": "decimal", "precision": 9, "scale": 2}},
    {"name": "at", "type": {"type": "long", "logicalType": "timestamp-millis"}},
    {"name": "to", "type": ["null", {"type": "record", "name": "Address", "fields": [{"name": "city", "type": "string"}]}]},
    {"name": "tags", "type": {"type": "array", "items": "string"}},
]


def compile_last_message(texts: dict[str, str]) -> type:
    """Has protoc compile some files, and returns the class of the last one's last message."""
    pool, known = descriptor_pool.DescriptorPool(), descriptor_pb2.FileDescriptorSet()
    for module in decimal_pb2, timestamp_pb2:
        module.DESCRIPTOR.CopyToProto(known.file.add())
    with TemporaryDirectory() as folder:
        Path(folder, "in").write_bytes(known.SerializeToString())
        for name, text in texts.items():
            Path(folder, name).write_text(text)
        options = [f"-I{folder}", f"--descriptor_set_in={folder}/in", f"--descriptor_set_out={folder}/out", "--include_imports"]
        if protoc.main(["protoc", *options, name]) != 0:
            sys.exit("protoc failed")
        for file in descriptor_pb2.FileDescriptorSet.FromString(Path(folder, "out").read_bytes()).file:
            pool.Add(file)
    return message_factory.GetMessageClass(pool.FindFileByName(name).message_types_by_name[file.message_type[-1].name])


def context(topic: str) -> SerializationContext:
    return SerializationContext(topic, MessageField.VALUE)


def write(broker: str, registry: SchemaRegistryClient, avro: str, protobuf: str, plain: str) -> None:
    def avro_serializer(fields: list[dict]) -> AvroSerializer:
        return AvroSerializer(registry, json.dumps({"type": "record", "name": "Order", "fields": fields}))

    order = {"id": 2, "total": Decimal("-1.25"), "at": AT, "to": {"city": "Zürich"}, "tags": ["a", "b"]}
    message = compile_last_message({name: Path(__file__).with_name(name).read_text() for name in ("address.proto", "order.proto")})
    producer = Producer({"bootstrap.servers": broker})
    for topic, serializer, value in [
        (avro, avro_serializer([ID_FIELD]), {"id": 1}),
        (avro, avro_serializer([*LATER_FIELDS, ID_FIELD]), order),
        (protobuf, ProtobufSerializer(message, registry), message(**order | {"total": {"value": b"\x83", "scale": 2}})),
        (plain, JSONSerializer('{"title": "Order", "type": "object"}', registry), order | {"total": -1.25, "at": AT.isoformat()}),
    ]:
        producer.produce(topic, serializer(value, context(topic)), headers={"origin": "python"})
    if producer.flush(60) > 0:
        sys.exit("some messages were not written")


def read(broker: str, registry: SchemaRegistryClient, avro: str, protobuf: str, generated: str) -> None:
    def protobuf_deserializer(topic: str) -> ProtobufDeserializer:
        schema = registry.get_latest_version(topic + "-value").schema
        texts = {r.name: registry.get_version(r.subject, r.version).schema.schema_str for r in schema.references or []}
        return ProtobufDeserializer(compile_last_message(texts | {"main.proto": schema.schema_str}))

    consumer = Consumer({"bootstrap.servers": broker, "group.id": "unused", "enable.auto.commit": False})
    for topic in avro, protobuf, generated:
        consumer.assign([TopicPartition(topic, 0, 0)])
        message = consumer.poll(60)
        if topic == avro:
            text = json.dumps(AvroDeserializer(registry)(message.value(), context(topic)), default=str, ensure_ascii=False)
        else:
            text = text_format.MessageToString(protobuf_deserializer(topic)(message.value(), context(topic)), as_one_line=True, as_utf8=True)
        print(text, message.headers())


if __name__ == "__main__":
    action, address, url, *topics = sys.argv[1:]
    {"write": write, "read": read}[action](address, SchemaRegistryClient({"url": url, "basic.auth.user.info": "me:p@ss"}), *topics)
