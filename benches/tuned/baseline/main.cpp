// Hand-written reference programs: the yardstick for the engine's speed.
//
//   g++ -std=c++17 -O3 -march=native -ffp-contract=off -o baseline *.cpp
//   ./baseline PROBLEM < input
//
// Each is what a strong contestant or scientist would write: the whole input
// read at once, flat grids with a one-cell border (no bounds checks), an array
// as the queue, inner loops that the compiler can vectorise. There are no
// intrinsics, bit tricks or threads, and the input is trusted to be well formed.

#include "common.h"

using Solver = void(Input&);
Solver iceberg, zergling, earthquake, swans, sandcastle;  // judge.cpp
Solver tomatoes, escape, infection, cheese;               // spreads.cpp
Solver maze, islands, risk, hill;                         // search.cpp
Solver life, bosco, brain, highlife;                      // automata.cpp
Solver seats, herds;                                      // crowds.cpp
Solver sandpile, forest_fire, heat, reaction, seepage;    // science.cpp

// Each name is also that of a file in ../rules.
constexpr std::pair<const char*, Solver*> PROBLEMS[] = {
    {"iceberg", iceberg},   {"zergling", zergling},       {"earthquake", earthquake},
    {"swans", swans},       {"sandcastle", sandcastle},   {"maze", maze},
    {"islands", islands},   {"risk", risk},               {"life", life},
    {"bosco", bosco},       {"sandpile", sandpile},       {"forest-fire", forest_fire},
    {"heat", heat},         {"tomatoes", tomatoes},       {"escape", escape},
    {"cheese", cheese},     {"infection", infection},     {"hill", hill},
    {"brain", brain},       {"highlife", highlife},       {"seats", seats},
    {"herds", herds},       {"reaction", reaction},       {"seepage", seepage},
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
