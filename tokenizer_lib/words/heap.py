"""A heap of numbers, least first, in an array. They start at index 1, and index 0 counts them."""

from tokenizer_lib.kernels.compiled import step
from tokenizer_lib.kernels.raw_bytes import Numbers


@step
def push(heap: Numbers, key: int) -> None:
    heap[0] += 1
    place = heap[0]
    while place > 1 and heap[place >> 1] > key:
        heap[place] = heap[place >> 1]
        place >>= 1
    heap[place] = key


@step
def pop(heap: Numbers) -> int:
    least, key = heap[1], heap[heap[0]]
    heap[0] -= 1
    place = 1
    while 2 * place <= heap[0]:
        child = 2 * place + (2 * place < heap[0] and heap[2 * place + 1] < heap[2 * place])
        if heap[child] >= key:
            break
        heap[place], place = heap[child], child
    heap[place] = key
    return int(least)
