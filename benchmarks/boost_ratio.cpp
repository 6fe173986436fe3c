// Times Boost's maximum_cycle_ratio, leaving out reading and building the graph.
// Standard input: int64 nodes, edges, repeats, then the columns source, target, delay and distance.
// Standard output: the least CPU seconds of a solve, then the positions of the critical cycle's edges.
#include <algorithm>
#include <boost/graph/adjacency_list.hpp>
#include <boost/graph/howard_cycle_ratio.hpp>
#include <cstdint>
#include <ctime>
#include <iostream>
#include <vector>

struct Edge {
  double delay, distance;
  std::int64_t position;
};
using Graph = boost::adjacency_list<boost::vecS, boost::vecS, boost::directedS, boost::no_property, Edge>;

static std::vector<std::int64_t> read_column(std::size_t count) {
  std::vector<std::int64_t> column(count);
  std::cin.read(reinterpret_cast<char*>(column.data()), count * sizeof(std::int64_t));
  return column;
}

static double cpu_seconds() {
  timespec now;
  clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
  return now.tv_sec + now.tv_nsec * 1e-9;
}

int main() {
  const auto header = read_column(3);
  const auto edges = header[1];
  const auto source = read_column(edges), target = read_column(edges);
  const auto delay = read_column(edges), distance = read_column(edges);
  Graph graph(header[0]);
  for (std::int64_t at = 0; at < edges; ++at)
    add_edge(source[at], target[at], Edge{double(delay[at]), double(distance[at]), at}, graph);

  std::vector<Graph::edge_descriptor> cycle;
  double least = 1e300;
  for (std::int64_t repeat = 0; repeat < header[2]; ++repeat) {
    cycle.clear();
    const double began = cpu_seconds();
    boost::maximum_cycle_ratio(graph, get(boost::vertex_index, graph), get(&Edge::delay, graph),
                               get(&Edge::distance, graph), &cycle);
    least = std::min(least, cpu_seconds() - began);
  }
  std::cout << least;
  for (const auto& edge : cycle) std::cout << ' ' << graph[edge].position;
}
