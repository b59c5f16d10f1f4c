"""What the plot, the DOT text and the notebook view share.

    reader -> diagram (the boxes to show) -> scene (shapes in place) -> matplotlib | SVG

Graphviz places the boxes itself, so DOT is written from the diagram.
"""
