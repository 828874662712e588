"""The retrospective: its content is written once, as blocks, and set as Markdown or as HTML."""
