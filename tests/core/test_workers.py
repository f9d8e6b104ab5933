"""Work that its reader leaves half done."""

from threading import Event

import pytest

from csueval.core.workers import Workers, at_most, read_ahead


@pytest.mark.parametrize(
    "start", [Workers(2).map, Workers(2).stream, lambda work, items: read_ahead(map(work, items))]
)
def test_closing_waits_for_no_thread(start):
    """The collector may close it while holding a lock that the thread needs in order to end."""
    begun, released, ended = Event(), Event(), Event()

    def work(item):
        if item:
            begun.set()
            released.wait(10)
            ended.set()
        return item

    with at_most(2):
        results = start(work, [0, 1])
        assert next(results) == 0 and begun.wait(10)
        results.close()
    assert not ended.is_set()
    released.set()
