"""Pages, charts, workbooks and CSV files."""
