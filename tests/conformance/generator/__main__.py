import sys

from tests.conformance.generator.encoding import encode
from tests.conformance.generator.records import TABLES, file_of, records_of

for table in sys.argv[1:] or TABLES:
    records = records_of(table)
    size = file_of(table).write_bytes(encode(records))
    print(f"{table}: {len(records)} cases in {size} bytes")
