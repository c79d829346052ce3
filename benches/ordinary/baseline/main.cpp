// Hand-written reference programs for ordinary rule files.
//
//   g++ -std=c++17 -O3 -march=native -ffp-contract=off -o baseline *.cpp
//   ./baseline PROBLEM < input
//
// Each is what a strong contestant would write: flat grids with a border, an array
// as the queue, the usual algorithm, no intrinsics. The input is trusted, and has
// the form that the rule file reads.

#include "common.h"

using Solver = void(Input&);
Solver octopus, lumber;  // automata.cpp
Solver wildfire, sirs;  // chance.cpp
Solver falling_sand, schelling, rocks;  // movers.cpp
Solver trees;  // rays.cpp
Solver population, safe_area, break_wall_4, cabbage;  // regions.cpp
Solver treasure, laboratory, monkey, fire_multi, easy_distance;  // search.cpp
Solver langton, warehouse;  // walkers.cpp

// Each name is also that of a file in ../rules.
constexpr std::pair<const char*, Solver*> PROBLEMS[] = {
    {"langton", langton},
    {"warehouse", warehouse},
    {"falling-sand", falling_sand},
    {"schelling", schelling},
    {"rocks", rocks},
    {"octopus", octopus},
    {"population", population},
    {"safe-area", safe_area},
    {"break-wall-4", break_wall_4},
    {"cabbage", cabbage},
    {"treasure", treasure},
    {"laboratory", laboratory},
    {"monkey", monkey},
    {"fire-multi", fire_multi},
    {"easy-distance", easy_distance},
    {"trees", trees},
    {"wildfire", wildfire},
    {"sirs", sirs},
    {"lumber", lumber},
};

int main(int argc, char** argv) {
    for (const auto& [name, solve] : PROBLEMS) {
        if (argc == 2 && strcmp(argv[1], name) == 0) {
            Input in;
            solve(in);
            return 0;
        }
    }
    fputs("usage: baseline PROBLEM < input\nproblems:", stderr);
    for (const auto& problem : PROBLEMS) fprintf(stderr, " %s", problem.first);
    fputs("\n", stderr);
    return 2;
}
