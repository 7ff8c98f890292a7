import subprocess
import sys

import pytest

# The thread is let go only once the fork has begun, so a fork that does not wait copies a lock that is held.
SCRIPT = """
import os, signal, threading
import numpy as np
from tokenizer_lib.kernels import compiled
from tokenizer_lib.words.block import Kinds

inside, forking = threading.Event(), threading.Event()

def pause():
    if threading.current_thread() is not threading.main_thread():
        inside.set()
        forking.wait()

kinds = Kinds(lambda page: pause() or [1] * len(page))
classify = lambda: kinds.covering(np.frombuffer(b"a\\xff", np.uint8))

def load():
    with compiled._loading:
        pause()

os.register_at_fork(before=forking.set)
threading.Thread(target={work}).start()
inside.wait()
if not os.fork():
    signal.alarm(60)
    {work}()
    os._exit(0)
raise SystemExit(os.wait()[1])
"""


@pytest.mark.skipif(sys.platform == "win32", reason="Windows does not fork")
@pytest.mark.parametrize("work", ["classify", "load"])
def test_a_process_forked_while_a_thread_holds_a_lock_can_take_it(work):
    assert subprocess.run([sys.executable, "-c", SCRIPT.format(work=work)], check=False).returncode == 0
