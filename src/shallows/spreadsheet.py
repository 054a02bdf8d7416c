"""Users' text stays text when a CSV file is opened in a spreadsheet."""


def cell(value: object) -> object:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    is_formula = isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{value}" if is_formula else value
