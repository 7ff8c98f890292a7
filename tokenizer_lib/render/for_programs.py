"""Results as the page's API sends them. A typing worker imports this module, so it loads no pandas."""

import json
from typing import TYPE_CHECKING, Any

from tokenizer_lib.workflows.split import Splits

if TYPE_CHECKING:
    from tokenizer_lib.workflows.compare import Study


def row_json(splits: Splits) -> bytes:
    (row,) = splits.rows
    return json.dumps(row.to_dict()).encode()


def score_records(study: "Study") -> list[dict[str, Any]]:
    records: list[dict[str, Any]] = json.loads(study.tables()["scores"].reset_index().to_json(orient="records"))
    return records
