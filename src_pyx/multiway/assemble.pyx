# Joining the splits of all batches into the arrays of a tree.


def roots_of(Batch batch not None):
    """The nodes of a first batch, as the children of nothing."""
    cdef BatchSplits above = BatchSplits()
    cdef BatchNode node
    cdef int32_t r
    above.run_list = RunList()  # The batch's own may have the runs of its nodes' siblings too.
    for node in batch.nodes:
        for r in range(node.n_runs):
            above.run_list.items.push_back(batch.runs_of(&node)[r])
        above.children.push_back(Child(-1, node.n_runs, node.size, True, node.weight))
    return above


def assemble(list pieces):
    """Return the tree's arrays, and rows of (node, row below, row above) for its cuts.

    The pieces are `roots_of`, then every batch's `BatchSplits` by depth and from left to
    right. Their splits are thus those of their open children, in the same order.
    """
    cdef BatchSplits piece
    cdef int64_t n_nodes = 0, n_weights = 0
    cdef vector[int32_t] open_nodes, cuts
    cdef size_t n_open = 0, n_split = 0
    cdef Choice split
    cdef Child child
    for piece in pieces:
        n_nodes += piece.children.size()
        n_weights += piece.run_list.items.size()
    cdef TreeWriter writer = TreeWriter(n_nodes, n_weights)
    for piece in pieces:
        for split in piece.splits:
            writer.split(open_nodes[n_split], split.column, split.n_children)
            if split.cut:
                cuts.push_back(open_nodes[n_split])
                cuts.push_back(split.row_below)
                cuts.push_back(split.row_above)
            n_split += 1
        room(open_nodes, n_open + piece.children.size())
        for child in piece.children:
            open_nodes[n_open] = writer.n_nodes
            n_open += child.open
            writer.add(child.branch, child.n_runs)
        writer.add_weights(piece.run_list.items.data(), piece.run_list.items.size())
    writer.finish((<BatchSplits>pieces[0]).children.size())
    return writer.arrays, to_array(cuts.data(), cuts.size(), np.int32).reshape(-1, 3)
