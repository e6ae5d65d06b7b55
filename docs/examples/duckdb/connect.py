"""Opens DuckDB with the extension loaded."""

import ctypes
import os

import _duckdb
import duckdb


def connect(extension: str = "build/duckdb/tarn.duckdb_extension") -> duckdb.DuckDBPyConnection:
    # The extension calls DuckDB's C++ functions, which Python has loaded for itself alone.
    ctypes.CDLL(_duckdb.__file__, os.RTLD_GLOBAL)
    connection = duckdb.connect(
        config={"allow_unsigned_extensions": True, "autoinstall_known_extensions": False}
    )
    connection.load_extension(os.path.abspath(extension))
    return connection
