"""Each module measures one group of rows, which its `measure` yields."""
