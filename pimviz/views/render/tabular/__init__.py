"""A table as data, and the text, HTML and LaTeX made from it."""
