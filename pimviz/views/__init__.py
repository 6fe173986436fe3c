"""Results as plain arrays, and the figures drawn from them."""
