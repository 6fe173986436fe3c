"""The checker. It takes the ops and any listing, and shares no analysis with sync insertion."""
