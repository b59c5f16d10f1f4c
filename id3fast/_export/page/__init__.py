"""One HTML file that shows a tree, lists its leaves and traces a case, with no network."""
