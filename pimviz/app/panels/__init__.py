"""One function a panel, from results and callbacks to the page."""
