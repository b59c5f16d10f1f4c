"""The compact tree: bin the columns, grow binary splits best first, and prune exactly."""
