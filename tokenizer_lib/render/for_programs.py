"""Results as the page's API sends them. A typing worker imports this module, so it loads no pandas."""

import json
import zlib
from typing import TYPE_CHECKING, Any

from tokenizer_lib.workflows.split import Splits

if TYPE_CHECKING:
    from tokenizer_lib.workflows.compare import Study


def packed_row_json(splits: Splits) -> bytes:
    (row,) = splits.rows
    return zlib.compress(json.dumps(row.to_dict()).encode(), 1)


def score_records(study: "Study") -> list[dict[str, Any]]:
    records: list[dict[str, Any]] = json.loads(study.tables()["scores"].reset_index().to_json(orient="records"))
    return records
