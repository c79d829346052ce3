// Crowds that look along rays, or move.

#include "common.h"

// ------------------------------------------------------------------ seats
// Advent of Code 2020, day 11. Input: "rows cols rounds", then rows of '.'
// (floor), 'L' (free) and '#' (taken). Each seat sees the first seat in each of
// eight directions. A free one that sees none taken fills; a taken one that sees
// five empties. Prints the number taken after the last round.
//
// A sweep down the grid and one up carry what can be seen from row to row. That
// vectorises for six of the directions, which lists of neighbours would not.

namespace {

enum : u8 { FREE, TAKEN, FLOOR };

// What an eye sees through `cell`, when `beyond` is seen from there: 1 for a taken seat.
inline u8 through(u8 cell, u8 beyond) { return cell == FLOOR ? beyond : cell; }

// Adds to a row's counts what its three rays see, then passes the rays through the row.
void carry_rays(const u8* __restrict row, u8* __restrict seen, u8* __restrict straight, u8* __restrict falling,
                u8* __restrict rising, int cols) {
    for (int c = 0; c < cols; ++c) {
        const u8 a = straight[c], b = falling[c], d = rising[c];
        seen[c] += a + b + d;
        straight[c] = through(row[c], a);
        falling[c] = through(row[c], b);
        rising[c] = through(row[c], d);
    }
}

// One sweep from the row `first`. A diagonal keeps its slot, so its window slides by one a row.
void look_across_rows(const u8* grid, u8* seen, int rows, int cols, int first, int stride) {
    Grid straight(cols), falling(rows + cols), rising(rows + cols);
    for (int k = 0; k < rows; ++k) {
        const size_t row = size_t(first + k * stride) * cols;
        carry_rays(grid + row, seen + row, straight.data(), &falling[rows - k], &rising[k], cols);
    }
}

// Starts a row's counts with what is seen to the left and to the right.
void look_along_row(const u8* __restrict row, u8* __restrict seen, const std::vector<u32>& seat_cols) {
    u8 left = 0;
    for (size_t k = 0; k + 1 < seat_cols.size(); ++k) {
        seen[seat_cols[k]] = left + row[seat_cols[k + 1]];
        left = row[seat_cols[k]];
    }
    if (!seat_cols.empty()) seen[seat_cols.back()] = left;
}

void choose_seats(u8* __restrict grid, const u8* __restrict seen, size_t size) {
    for (size_t i = 0; i < size; ++i) {
        const u8 sits = seen[i] < (grid[i] == TAKEN ? u8(5) : u8(1));
        grid[i] = grid[i] == FLOOR ? u8(FLOOR) : sits;
    }
}

}  // namespace

void seats(Input& in) {
    const int rows = in.number(), cols = in.number(), rounds = in.number();
    Grid grid(size_t(rows) * cols), seen(grid.size());
    std::vector<std::vector<u32>> seat_cols(rows);
    for (int r = 0; r < rows; ++r) {
        const char* text = in.row(cols);
        for (int c = 0; c < cols; ++c) {
            grid[size_t(r) * cols + c] = text[c] == '.' ? FLOOR : text[c] == '#' ? TAKEN : FREE;
            if (text[c] != '.') seat_cols[r].push_back(c);
        }
    }
    for (int round = 0; round < rounds; ++round) {
        for (size_t r = 0; r < size_t(rows); ++r) look_along_row(&grid[r * cols], &seen[r * cols], seat_cols[r]);
        look_across_rows(grid.data(), seen.data(), rows, cols, 0, 1);
        look_across_rows(grid.data(), seen.data(), rows, cols, rows - 1, -1);
        choose_seats(grid.data(), seen.data(), grid.size());
    }
    printf("%td\n", std::count(grid.begin(), grid.end(), TAKEN));
}

// ------------------------------------------------------------------ herds
// Advent of Code 2021, day 25. Input: "rows cols steps", then rows of '.', '>'
// and 'v', on a torus. In a step every '>' with room moves east, and then every
// 'v' south. Prints the sum of the final columns of '>', and of the rows of 'v'.

constexpr u8 EMPTY = 0, EAST = 1, SOUTH = 2;

// Moves one herd by `ahead` cells. Each cell works out its own next value, so nothing branches.
static void advance(const u8* __restrict now, u8* __restrict next, ptrdiff_t rows, ptrdiff_t w, u8 herd,
                    ptrdiff_t ahead) {
    for (ptrdiff_t i = w; i < (rows + 1) * w; ++i) {
        const u8 cell = now[i];
        const bool arrives = (cell == EMPTY) & (now[i - ahead] == herd);
        const bool leaves = (cell == herd) & (now[i + ahead] == EMPTY);
        next[i] = arrives ? herd : leaves ? EMPTY : cell;
    }
}

void herds(Input& in) {
    const int rows = in.number(), cols = in.number(), steps = in.number();
    const size_t w = cols + 2;
    Grid now = read_bordered(in, rows, cols, [](char c) { return c == '>' ? EAST : c == 'v' ? SOUTH : EMPTY; });
    Grid half(now.size());
    for (int step = 0; step < steps; ++step) {
        wrap_border(now, rows, cols);
        advance(now.data(), half.data(), rows, w, EAST, 1);
        wrap_border(half, rows, cols);
        advance(half.data(), now.data(), rows, w, SOUTH, w);
    }
    size_t east = 0, south = 0;
    for (int r = 0; r < rows; ++r) {
        for (int c = 0; c < cols; ++c) {
            const u8 cell = now[(r + 1) * w + c + 1];
            east += cell == EAST ? c : 0;
            south += cell == SOUTH ? r : 0;
        }
    }
    printf("%zu %zu\n", east, south);
}
