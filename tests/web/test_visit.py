import asyncio
import time
from types import SimpleNamespace

import pytest

from tests.support.loops import awaited
from tests.support.small import small
from tokenizer_lib import settings
from tokenizer_lib.errors import CorpusError, LimitError
from tokenizer_lib.hub.download import common_cache
from tokenizer_lib.hub.names import HubId
from tokenizer_lib.jobs import JobQueue
from tokenizer_lib.web.server.fetcher import Fetcher
from tokenizer_lib.web.server.workspace import Workspaces
from tokenizer_lib.web.state.sources import CorpusRef
from tokenizer_lib.web.state.visit import Visit


@pytest.fixture
def visitor(tmp_path):
    now = settings.current()
    with JobQueue(now.limits, scratch=tmp_path, niceness=0) as jobs:
        yield Visit(SimpleNamespace(settings=now, workspaces=Workspaces(tmp_path, now.limits), reads=jobs), {})


def test_jobs_that_one_handler_awaits_together_each_give_their_own_result(visitor):
    async def handler():
        return await asyncio.gather(visitor.read(str, 1), visitor.read(time.sleep, 0.2), visitor.read(str, 2))

    assert awaited(handler()) == ["1", None, "2"]
    assert visitor.job is None


def test_every_text_box_of_a_form_is_held_to_the_limit(visitor):
    visitor.check_form({"size": 8000, "template": "A" * 100_000}, "train")
    with pytest.raises(LimitError, match="tokenizer-workbench train --help"):
        visitor.check_form({"size": 8000, "template": "A" * 100_001}, "train")


def test_each_fetch_makes_room_for_itself_in_the_cache(hub, tmp_path):
    folder, fetcher = small("bpe").save(tmp_path / "saved"), Fetcher(cache_bytes=1)
    for repo in ("me/first", "me/second"):
        hub.add_folder(repo, folder)
        fetched = awaited(fetcher.fetch(HubId(repo), None, None))
        assert list(common_cache().iterdir()) == [fetched.folder]
    fetcher.close()


def test_a_result_whose_corpus_has_gone_says_so(tmp_path):
    with pytest.raises(CorpusError, match=r"notes\.csv is not here any more"):
        CorpusRef("notes.csv", (), "", pickled=tmp_path / "gone").open()
