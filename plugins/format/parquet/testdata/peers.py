"""Writes and reads one table with pyarrow and DuckDB.

    peers.py write FOLDER ROWS    writes it in many ways, and as expected.jsonl
    peers.py check FILE ROWS      fails unless both read the table from FILE

The files beside this script are those of `peers.py write . 40`.
"""

import base64
import json
import sys
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from pathlib import Path

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq

ITEM = pa.struct([("sku", pa.string()), ("sizes", pa.list_(pa.int32()))])
SCHEMA = pa.schema([
    pa.field("id", pa.int64(), nullable=False), ("small", pa.int32()), ("unsigned", pa.uint32()),
    ("flag", pa.bool_()), ("single", pa.float32()), ("double", pa.float64()), ("name", pa.string()), ("raw", pa.binary()),
    ("price", pa.decimal128(9, 2)), ("wide", pa.decimal128(38, 4)), ("day", pa.date32()),
    ("ms", pa.timestamp("ms", "UTC")), ("us", pa.timestamp("us", "UTC")), ("ns", pa.timestamp("ns")),
    ("user", pa.struct([("city", pa.string())])), ("items", pa.list_(ITEM)), ("tags", pa.map_(pa.string(), pa.int64())),
])

Value = None | bool | int | float | str | bytes | Decimal | date | list["Value"] | dict[str, "Value"]


def row_of(n: int) -> dict[str, Value]:
    at = datetime(1969, 12, 1, tzinfo=UTC) + timedelta(days=n % 999 * 11, milliseconds=n * 7)
    row: dict[str, Value] = {
        "small": (-1) ** n * (2**31 - 1 - n), "unsigned": 2**32 - 1 - n, "flag": n % 3 == 0, "single": n % 100 + 0.5,
        "double": -n - 0.25, "name": ["", "Zoë", f"name-{n // 2}"][n % 3], "raw": bytes([255, n % 256]),
        "price": Decimal(n * 37 - 500).scaleb(-2), "wide": Decimal(f"{(-1) ** n * (10**33 + n)}.0625"), "day": at.date(),
        "ms": at, "us": at + timedelta(microseconds=1), "ns": at.replace(tzinfo=None), "user": {"city": f"c{n % 4}" if n % 5 else None},
        "items": [{"sku": f"s{i}", "sizes": [None, [], [n, None]][(n + i) % 3]} if i != 2 else None for i in range(n % 5)],
        "tags": {f"k{i}": n * i for i in range(n % 3)},
    }
    return {"id": n * 2**40 - 5} | {name: None if (n + i) % 7 == 0 else value for i, (name, value) in enumerate(row.items())}


def fields_of(n: int) -> list[Value]:
    """The row as the fields of the Go test read it."""
    row = row_of(n)
    user, items, tags = row.pop("user"), row["items"], row["tags"]
    return [
        *row.values(), user["city"] if isinstance(user, dict) else None,
        items[1]["sku"] if isinstance(items, list) and len(items) > 1 and isinstance(items[1], dict) else None,
        tags.get("k1") if isinstance(tags, dict) else None,
    ]


def as_text(value: Value) -> str:
    if isinstance(value, Decimal):
        return str(value)
    if isinstance(value, date):
        moment = value if isinstance(value, datetime) else datetime.combine(value, datetime.min.time())
        value = moment.replace(tzinfo=None).isoformat(timespec="microseconds").rstrip("0").rstrip(".") + "Z"
    if isinstance(value, bytes):
        value = base64.b64encode(value).decode()
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False)


def line_of(values: list[Value]) -> str:
    return "[" + ",".join(map(as_text, values)) + "]\n"


def write(folder: Path, rows: int) -> None:
    table = pa.Table.from_pylist([row_of(n) for n in range(rows)], SCHEMA)
    (folder / "expected.jsonl").write_text("".join(line_of(fields_of(n)) for n in range(rows)), encoding="utf-8")
    small = {"row_group_size": rows * 3 // 5, "data_page_size": rows * 2, "write_batch_size": rows // 5, "store_schema": False, "write_statistics": False}
    deltas = dict.fromkeys(["id", "small", "unsigned", "us"], "DELTA_BINARY_PACKED") | {
        "name": "DELTA_BYTE_ARRAY", "wide": "DELTA_BYTE_ARRAY", "raw": "DELTA_LENGTH_BYTE_ARRAY", "flag": "RLE",
    } | dict.fromkeys(["single", "double", "price", "day", "ms"], "BYTE_STREAM_SPLIT")
    codecs = dict(zip(["id", "name", "raw", "wide", "ms"], ["gzip", "brotli", "lz4", "snappy", "zstd"]))
    pq.write_table(table, folder / "dictionary.parquet", compression=codecs, dictionary_pagesize_limit=rows, write_page_checksum=True, **small)
    pq.write_table(table, folder / "plain.parquet", compression="none", use_dictionary=False, use_deprecated_int96_timestamps=True,
                   store_decimal_as_integer=True, use_compliant_nested_type=False, **small)
    pq.write_table(table, folder / "delta.parquet", compression="zstd", use_dictionary=False, data_page_version="2.0", column_encoding=deltas, **small)
    write_rare_types(folder / "rare.pq")
    for version in ("V1", "V2"):
        duckdb.execute(f"COPY (FROM read_parquet($1)) TO $2 (PARQUET_VERSION {version})",
                       [str(folder / "dictionary.parquet"), str(folder / f"duckdb-{version.lower()}.parquet")])


def write_rare_types(path: Path) -> None:
    pq.write_table(pa.table({
        "uuid": pa.array([bytes(range(16))], pa.uuid()), "half": pa.array([-1.5], pa.float32()).cast(pa.float16()),
        "huge": pa.array([2**64 - 1], pa.uint64()), "clock": pa.array([34_200_500], pa.time32("ms")),
        "local": pa.array([datetime(2026, 7, 1, 12)], pa.timestamp("us")), "far": [date(9999, 12, 31)],
        "document": pa.array(['{"a": [1, 2]}'], pa.json_()), "numbered": pa.array([{7: date(2026, 1, 1)}], pa.map_(pa.int32(), pa.date32())),
    }), path, store_schema=False, write_statistics=False)


def check(path: str, rows: int) -> None:
    expected = [line_of(fields_of(n)) for n in range(rows)]
    for table in pq.read_table(path, page_checksum_verification=True), duckdb.read_parquet(path).to_arrow_table():
        assert table.num_rows == rows, table.num_rows
        for row, line in zip(table.to_pylist(), expected):
            row["items"] = row["items"] and [item and json.loads(item) for item in row["items"]]
            row["tags"] = row["tags"] and json.loads(row["tags"])
            row = {name: value.astimezone(UTC) if isinstance(value, datetime) else value for name, value in row.items()}
            assert line_of(list(row.values())) == line, (row, line)
    # Readers skip row groups by these.
    file = pq.ParquetFile(path)
    for group in range(file.num_row_groups):
        values = file.read_row_group(group)
        for chunk in (file.metadata.row_group(group).column(i) for i in range(file.metadata.num_columns)):
            if chunk.statistics.has_min_max:
                present = values[chunk.path_in_schema].drop_null().to_pylist()
                assert (chunk.statistics.min, chunk.statistics.max) == (min(present), max(present)), chunk
                assert chunk.statistics.null_count == values.num_rows - len(present), chunk


if __name__ == "__main__":
    duckdb.execute("SET autoinstall_known_extensions = false")
    if sys.argv[1] == "write":
        write(Path(sys.argv[2]), int(sys.argv[3]))
    else:
        check(sys.argv[2], int(sys.argv[3]))
