"""Tables in files: reading data, and writing results."""

from condep._files.reading import read
from condep._files.table import FileTable

__all__ = ["FileTable", "read"]
