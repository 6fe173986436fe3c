"""From a task graph to a pipelined program: partition, pack, lower, search."""
