"""A module an area of the product. Each has `cases(inputs)`, which yields its rows."""
