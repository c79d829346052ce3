// Spreads that need more than one flat search: layers, a race, timers, a search within a search.

#include "common.h"

// --------------------------------------------------------------- tomatoes
// Baekjoon 7569. Input: "cols rows layers", then rows of 1 (ripe), 0 (unripe)
// and -1 (empty), layer after layer. Each day a ripe tomato ripens the six
// beside it. Prints the last day on which one ripens, and how many never do.

void tomatoes(Input& in) {
    const int cols = in.number(), rows = in.number(), layers = in.number();
    const u32 w = cols + 2, plane = (rows + 2) * w;
    Grid cells(size_t(layers + 2) * plane);
    u8* unripe = cells.data();
    auto queue = make_queue(cells.size());
    u32 head = 0, tail = 0, total = 0;
    for (int l = 1; l <= layers; ++l) {
        for (int r = 1; r <= rows; ++r) {
            for (u32 p = l * plane + r * w + 1, end = p + cols; p < end; ++p) {
                const int tomato = in.signed_number();
                unripe[p] = tomato == 0;
                total += tomato >= 0;
                if (tomato == 1) queue[tail++] = p;
            }
        }
    }
    int days = 0;
    while (head < tail) {
        const u32 end = tail;
        while (head < end) {
            const u32 p = queue[head++];
            for (u32 q : {p - 1, p + 1, p - w, p + w, p - plane, p + plane}) {
                if (unripe[q]) {
                    unripe[q] = 0;
                    queue[tail++] = q;
                }
            }
        }
        days += tail > end;
    }
    printf("%d %u\n", days, total - tail);
}

// ----------------------------------------------------------------- escape
// Baekjoon 4179. Input: "rows cols", then rows of '#' (wall), '.' (floor), 'F'
// (fire) and one 'J' (the runner). Both move a cell a minute, and fire wins a
// tie. Prints the minutes that it takes to leave the grid, or IMPOSSIBLE.
//
// One queue holds both searches, with the fire ahead in every wave. Fire need
// not enter the runner's cells: all that lies beyond them, the runner gets first.

void escape(Input& in) {
    enum : u8 { OUTSIDE, WALL, FLOOR, FIRE, RUNNER };
    const int rows = in.number(), cols = in.number();
    const u32 w = cols + 2;
    Grid cells = read_bordered(in, rows, cols, [](char c) {
        return u8(WALL + (c == '.') * (FLOOR - WALL) + (c == 'F') * (FIRE - WALL) + (c == 'J') * (RUNNER - WALL));
    });
    u8 *grid = cells.data(), *grid_end = grid + cells.size();

    auto queue = make_queue(cells.size());
    u32 head = 0, tail = 0;
    for (u8 source : {FIRE, RUNNER}) {
        for (u8* at = grid; (at = static_cast<u8*>(memchr(at, source, grid_end - at))); ++at) {
            queue[tail++] = at - grid;
        }
    }
    for (int minute = 1; head < tail; ++minute) {
        for (const u32 end = tail; head < end;) {
            const u32 p = queue[head++];
            const u8 spreading = grid[p];
            for (u32 q : {p - 1, p + 1, p - w, p + w}) {
                if (grid[q] == FLOOR) {
                    grid[q] = spreading;
                    queue[tail++] = q;
                } else if (grid[q] == OUTSIDE && spreading == RUNNER) {
                    printf("%d\n", minute);
                    return;
                }
            }
        }
    }
    puts("IMPOSSIBLE");
}

// -------------------------------------------------------------- infection
// Input: "rows cols days", then rows of '.' (empty), 'o' (healthy) and '*'
// (contagious). A cell beside a contagious one incubates for two days, is
// contagious for four and isolated for seven, and recovers. Prints how many are
// healthy, and how many are in each of those four stages, after the last day.
//
// All cells of a wave pass through the stages together, so no cell needs a timer.

void infection(Input& in) {
    constexpr int INCUBATION = 2, CONTAGION = 4, ISOLATION = 7;
    enum : u8 { EMPTY, HEALTHY, SOURCE };
    const int rows = in.number(), cols = in.number(), days = in.number();
    const u32 w = cols + 2;
    Grid cells = read_bordered(in, rows, cols, [](char c) { return u8((c == 'o') * HEALTHY + (c == '*') * SOURCE); });
    u8 *grid = cells.data(), *grid_end = grid + cells.size();

    auto queue = make_queue(cells.size());
    u32 head = 0, tail = 0;
    for (u8* at = grid; (at = static_cast<u8*>(memchr(at, SOURCE, grid_end - at))); ++at) {
        queue[tail++] = at - grid;
    }
    u32 stages[4] = {};
    // `onset` is the day on which the wave turns contagious; the next one catches it a day later.
    for (int onset = 0; head < tail; onset += 1 + INCUBATION) {
        const int age = days - onset;
        stages[(age >= 0) + (age >= CONTAGION) + (age >= CONTAGION + ISOLATION)] += tail - head;
        if (age < 1) break;
        for (const u32 end = tail; head < end;) {
            const u32 p = queue[head++];
            for (u32 q : {p - 1, p + 1, p - w, p + w}) {
                if (grid[q] == HEALTHY) {
                    grid[q] = EMPTY;
                    queue[tail++] = q;
                }
            }
        }
    }
    printf("%td %u %u %u %u\n", std::count(grid, grid_end, HEALTHY), stages[0], stages[1], stages[2], stages[3]);
}

// ----------------------------------------------------------------- cheese
// Baekjoon 2636. Input: "rows cols", then rows of 1 (cheese) and 0 (empty); the
// outer ring is empty. Each hour melts the cheese that touches outside air.
// Prints the hours until none is left, then the cells that melt in the last.
//
// The search of the air is never repeated: it goes on from the cells just melted.

void cheese(Input& in) {
    enum : u8 { SEEN, EMPTY, CHEESE };
    const int rows = in.number(), cols = in.number();
    const u32 w = cols + 2;
    Grid cells(size_t(rows + 2) * w);
    u8* grid = cells.data();
    for (int r = 1; r <= rows; ++r)
        for (int c = 1; c <= cols; ++c) grid[r * w + c] = EMPTY + in.number();

    auto air = make_queue(cells.size()), melting = make_queue(cells.size());
    u32 aired = 0, hours = 0, last = 0;
    grid[w + 1] = SEEN;
    air[aired++] = w + 1;
    for (;; ++hours) {
        u32 melted = 0;
        for (u32 head = 0; head < aired; ++head) {
            const u32 p = air[head];
            for (u32 q : {p - 1, p + 1, p - w, p + w}) {
                const u8 cell = grid[q];
                grid[q] = SEEN;
                air[aired] = melting[melted] = q;
                aired += cell == EMPTY;
                melted += cell == CHEESE;
            }
        }
        if (melted == 0) break;
        air.swap(melting);
        last = aired = melted;
    }
    printf("%u\n%u\n", hours, last);
}
