import sys
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

import trodden
from trodden.cli.options import ModelFolder
from trodden.errors import InputError
from trodden.export import Format, export


def command(
    model: ModelFolder,
    /,
    *,
    output: Annotated[Path | None, Parameter(name=["-o", "--output"])] = None,
    format: Format | None = None,
    scope: str | None = None,
    limit: int | None = None,
    index: str = "suggestions",
) -> None:
    """Write the suggestions out for Elasticsearch, OpenSearch, Solr or a spreadsheet.

    Parameters
    ----------
    output
        The file to write. A bulk file gets its mapping beside it. [default: standard output]
    format
        By default it follows the file's suffix: .ndjson, .txt (Solr), .csv, .tsv or .parquet.
    scope
        Only this tenant, site or language.
    limit
        Only so many of the most popular queries.
    index
        The index that a bulk file loads into.
    """
    if format == "parquet" and output is None and sys.stdout.isatty():
        raise InputError("Parquet is not text. Name a file with -o.")
    opened = trodden.open(model)
    for path in export(opened, output, format, scope=scope, limit=limit, index=index):
        print(f"Wrote {path}", file=sys.stderr)
