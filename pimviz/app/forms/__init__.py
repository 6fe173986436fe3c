"""The controls around the pictures: the sidebar, the forms and the tabs that change the work."""
