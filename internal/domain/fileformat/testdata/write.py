"""Write the files beside this script. It needs pyarrow."""

from datetime import UTC, date, datetime
from decimal import Decimal
from pathlib import Path

import pyarrow as pa
import pyarrow.orc
import pyarrow.parquet

HERE = Path(__file__).parent
NOON = datetime(2030, 3, 2, 12, tzinfo=UTC)

# The struct has a field with another column's name and another type, which must not be taken for that column.
KINDS = pa.table(
    {
        "struct": pa.array([{"int64": "a", "inner": {"string": [1]}}]),
        "list": pa.array([[1]]),
        "map": pa.array([[("a", 1)]], pa.map_(pa.string(), pa.int32())),
        "boolean": pa.array([True]),
        "int32": pa.array([1], pa.int32()),
        "int64": pa.array([1], pa.int64()),
        "uint64": pa.array([1], pa.uint64()),
        "float": pa.array([1.5], pa.float32()),
        "double": pa.array([1.5], pa.float64()),
        "decimal9": pa.array([Decimal(1)], pa.decimal128(9, 0)),
        "decimal18": pa.array([Decimal(1)], pa.decimal128(18, 0)),
        "decimal38": pa.array([Decimal(1)], pa.decimal128(38, 0)),
        "date": pa.array([date(2030, 3, 2)]),
        "timestamp": pa.array([NOON], pa.timestamp("us", "UTC")),
        "string": pa.array(["1"]),
        "binary": pa.array([b"1"]),
        "fixed": pa.array([b"1234"], pa.binary(4)),
        "null": pa.nulls(1),
        "MixedCase": pa.array(["1"]),
        "twice": pa.array([1]),
        "TWICE": pa.array(["1"]),
    }
)
SMALL = {"store_schema": False, "write_statistics": False, "use_dictionary": False}

pyarrow.parquet.write_table(KINDS, HERE / "kinds.parquet", store_decimal_as_integer=True, **SMALL)
# Here decimals are fixed-length bytes and timestamps are int96, as Hive writes them.
pyarrow.parquet.write_table(KINDS, HERE / "kinds-legacy.parquet", use_deprecated_int96_timestamps=True, **SMALL)
WORDS = pa.table({"id": [1, 2, 3], "word": ["a", "b", "c"]})
for compression in ("uncompressed", "zlib"):
    pyarrow.orc.write_table(WORDS, HERE / f"{compression}.orc", compression=compression)
