"""Appends the 512 bytes by which DuckDB knows a shared library for one of its extensions.

Usage: add_footer.py LIBRARY TARN_VERSION DUCKDB_VERSION
"""

import platform
import sys

library, version, duckdb_version = sys.argv[1:]
processor = {"x86_64": "amd64", "aarch64": "arm64"}[platform.machine()]
fields = ["", "", "", "CPP", version, f"v{duckdb_version}", f"linux_{processor}", "4"]
no_signature = bytes(256)
with open(library, "ab") as file:
    file.write(b"".join(field.encode().ljust(32, b"\0") for field in fields) + no_signature)
