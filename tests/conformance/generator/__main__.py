from tests.conformance.generator.encoding import encode
from tests.conformance.generator.records import CASES_FILE, all_records

records = all_records()
size = CASES_FILE.write_bytes(encode(records))
print(f"{CASES_FILE.name}: {len(records)} cases in {size} bytes")
