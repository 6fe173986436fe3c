"""An interactive schedule explorer for processing-in-memory chips."""
