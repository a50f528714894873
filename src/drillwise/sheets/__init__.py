"""Spreadsheets as people save them, read into records. `reading.read` runs the steps:

1. Cells: `finding`, `grids`, `cells`, `privacy`.
2. Table blocks: `header_rows`, `blocks`, `captions`.
3. Column roles: `kinds`, `headers`, `contents`, `roles`, `layouts`, `wide`.
4. Values: `fields`, `outcomes`, `scores`, and the parsers `numbers`, `times`, `dates`, `scales`.
5. Records: `people`, `ids`, `extracting`, `rosters`, `subjects`, `assembling`.
"""
