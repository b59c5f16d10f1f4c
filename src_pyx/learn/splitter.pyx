# Splitting a batch: at each node a scorer finds the test, and a lister applies it.

cimport cython
from libc.math cimport INFINITY


@cython.final
cdef class Splitter:
    """Holds one thread's scratch, for batches of one layout."""

    cdef Scorer scorer
    cdef ChildLister lister

    def __init__(self, Scorer scorer not None):
        self.scorer, self.lister = scorer, ChildLister(scorer.counter, scorer.stop_check)

    def split(self, Batch batch not None, *, bint last_level):
        """Split each node if it can be. On the last level no child stays open."""
        cdef Splits found = Splits()
        cdef size_t i
        self.lister.min_node = INFINITY if last_level else self.scorer.policy.min_node
        with nogil:
            found.splits.resize(batch.nodes.size(), Split(-1, 0, 0, -1, -1))
            for i in range(batch.nodes.size()):
                if self.scorer.find_test(batch, &batch.nodes[i], &found.splits[i]):
                    self.lister.apply_test(batch, &batch.nodes[i], &found.splits[i])
                else:
                    found.settled += batch.nodes[i].weight
            self.lister.hand_over(found)
        return found
