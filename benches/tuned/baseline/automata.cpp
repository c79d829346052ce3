// Cellular automata with two or three states.

#include "common.h"

// ------------------------------------------------------------------- life
// Conway's Life (B3/S23) on a torus. Input: "rows cols steps", then rows of
// '.'/'#'. Prints the final population.

static void life_step(const u8* __restrict now, u8* __restrict next, ptrdiff_t rows, ptrdiff_t w) {
    // One flat loop; what it writes to the border columns is replaced later.
    for (ptrdiff_t i = w + 1; i < (rows + 1) * w - 1; ++i) {
        u8 n = now[i - w - 1] + now[i - w] + now[i - w + 1] + now[i - 1] + now[i + 1] +
               now[i + w - 1] + now[i + w] + now[i + w + 1];
        next[i] = u8(n | now[i]) == 3;  // three neighbours, or two and alive
    }
}

void life(Input& in) {
    const int rows = in.number(), cols = in.number(), steps = in.number();
    const size_t w = cols + 2;
    Grid now((rows + 2) * w), next(now.size());
    for (int r = 1; r <= rows; ++r) {
        const char* text = in.row(cols);
        u8* out = &now[r * w + 1];
        for (int c = 0; c < cols; ++c) out[c] = text[c] == '#';
    }
    for (int step = 0; step < steps; ++step) {
        wrap_border(now, rows, cols);
        life_step(now.data(), next.data(), rows, w);
        now.swap(next);
    }
    size_t population = 0;
    for (int r = 1; r <= rows; ++r)
        for (int c = 1; c <= cols; ++c) population += now[r * w + c];
    printf("%zu\n", population);
}

// ------------------------------------------------------------------ bosco
// Bosco's rule, a Larger than Life automaton. Of the 120 other cells within
// five rows and columns, 33 to 57 keep a cell alive and 34 to 45 bring one to
// life. Input and output are as for life.
//
// A running sum down the grid gives each column's share of the box. Eleven of
// those are then added directly: that vectorises, and a second running sum would not.

constexpr int RADIUS = 5, SPAN = 2 * RADIUS + 1;

// One row. `columns` holds the column sums, with RADIUS wrapped ones on either side.
static void bosco_row(const u8* __restrict columns, const u8* __restrict now, u8* __restrict next, int cols) {
    for (int c = 0; c < cols; ++c) {
        u8 box = 0;  // counts the cell itself
        for (int k = 0; k < SPAN; ++k) box += columns[c + k];
        const u8 most = now[c] ? 58 : 45;
        next[c] = (box >= 34) & (box <= most);
    }
}

static void bosco_step(const u8* __restrict now, u8* __restrict next, int rows, int cols) {
    auto wrap = [](int i, int n) { return (i + RADIUS * n) % n; };
    auto row = [&](int r) { return now + size_t(wrap(r, rows)) * cols; };
    Grid padded(cols + 2 * RADIUS);
    u8* sums = &padded[RADIUS];
    for (int r = -RADIUS; r <= RADIUS; ++r) {
        const u8* cells = row(r);
        for (int c = 0; c < cols; ++c) sums[c] += cells[c];
    }
    for (int r = 0; r < rows; ++r) {
        for (int k = 1; k <= RADIUS; ++k) {  // on a narrow grid, these copy earlier copies
            sums[-k] = sums[cols - k];
            sums[cols + k - 1] = sums[k - 1];
        }
        bosco_row(padded.data(), row(r), next + size_t(r) * cols, cols);
        const u8 *entering = row(r + RADIUS + 1), *leaving = row(r - RADIUS);
        for (int c = 0; c < cols; ++c) sums[c] += entering[c] - leaving[c];
    }
}

void bosco(Input& in) {
    const int rows = in.number(), cols = in.number(), steps = in.number();
    Grid now(size_t(rows) * cols), next(now.size());
    for (int r = 0; r < rows; ++r) {
        const char* text = in.row(cols);
        u8* out = &now[size_t(r) * cols];
        for (int c = 0; c < cols; ++c) out[c] = text[c] == '#';
    }
    for (int step = 0; step < steps; ++step) {
        bosco_step(now.data(), next.data(), rows, cols);
        now.swap(next);
    }
    printf("%td\n", std::count(now.begin(), now.end(), 1));
}

// ------------------------------------------------------------------ brain
// Brian's Brain on a torus. Input: "rows cols steps", then rows of '.' (ready),
// '#' (firing) and '+' (resting). A ready cell with two firing neighbours fires,
// rests, and is ready again. Prints the final numbers of firing and resting cells.

// Eight neighbours add up to the firing ones plus 16 times the resting ones.
constexpr u8 READY = 0, FIRING = 1, RESTING = 16;

static void brain_step(const u8* __restrict now, u8* __restrict next, ptrdiff_t rows, ptrdiff_t w) {
    for (ptrdiff_t i = w + 1; i < (rows + 1) * w - 1; ++i) {
        const u8 n = now[i - w - 1] + now[i - w] + now[i - w + 1] + now[i - 1] + now[i + 1] +
                     now[i + w - 1] + now[i + w] + now[i + w + 1];
        const u8 fires = (now[i] == READY) & (u8(n % RESTING) == 2);
        next[i] = now[i] == FIRING ? RESTING : fires;
    }
}

void brain(Input& in) {
    const int rows = in.number(), cols = in.number(), steps = in.number();
    const size_t w = cols + 2;
    Grid now = read_bordered(in, rows, cols, [](char c) { return c == '#' ? FIRING : c == '+' ? RESTING : READY; });
    Grid next(now.size());
    for (int step = 0; step < steps; ++step) {
        wrap_border(now, rows, cols);
        brain_step(now.data(), next.data(), rows, w);
        now.swap(next);
    }
    size_t firing = 0, resting = 0;
    for (int r = 1; r <= rows; ++r) {
        for (int c = 1; c <= cols; ++c) {
            firing += now[r * w + c] == FIRING;
            resting += now[r * w + c] == RESTING;
        }
    }
    printf("%zu %zu\n", firing, resting);
}

// --------------------------------------------------------------- highlife
// HighLife (B36/S23), with nothing alive past the edges. Input and output are
// as for life.

static void highlife_step(const u8* __restrict now, u8* __restrict next, ptrdiff_t rows, ptrdiff_t w) {
    for (ptrdiff_t i = w + 1; i < (rows + 1) * w - 1; ++i) {
        const u8 n = now[i - w - 1] + now[i - w] + now[i - w + 1] + now[i - 1] + now[i + 1] +
                     now[i + w - 1] + now[i + w] + now[i + w + 1];
        next[i] = (n == 3) | (n == (now[i] ? u8(2) : u8(6)));
    }
    for (ptrdiff_t r = 1; r <= rows; ++r) next[r * w] = next[r * w + w - 1] = 0;
}

void highlife(Input& in) {
    const int rows = in.number(), cols = in.number(), steps = in.number();
    Grid now = read_bordered(in, rows, cols, [](char c) { return c == '#'; });
    Grid next(now.size());
    for (int step = 0; step < steps; ++step) {
        highlife_step(now.data(), next.data(), rows, cols + 2);
        now.swap(next);
    }
    printf("%td\n", std::count(now.begin(), now.end(), 1));
}
