"""Charts and diagrams as an agent writes them."""

ROWS = [
    {"tries": "three", "card": "debit", "fee": 1},
    {"tries": "three", "card": "debit", "fee": 2},
    {"tries": "three", "card": "credit", "fee": 4},
    {"tries": "five", "card": "debit", "fee": 5},
]
FLOW = 'digraph { shop -> bank [label="charge"]; shop -> bank [label="charge"]; bank [label="The bank"] }'


def chart(mark="bar", rows=ROWS, **encoding):
    """By default, stacked sums."""
    sums = {"x": {"field": "tries"}, "y": {"aggregate": "sum", "field": "fee"}, "color": {"field": "card"}}
    return {"data": {"values": rows}, "mark": mark, "encoding": encoding or sums}


EXHIBITS = [{"title": "Fees", "chart": chart()}, {"title": "Flow", "diagram": FLOW}]
