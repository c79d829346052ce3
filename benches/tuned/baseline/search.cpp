// Searches of a grid that never changes: distances and regions.

#include "common.h"

// ------------------------------------------------------------------- maze
// Baekjoon 2178. Input: "rows cols", then rows of '1' (open) and '0' (wall).
// Prints the fewest cells on a walk from the top left to the bottom right,
// or -1 if there is none.

void maze(Input& in) {
    const int rows = in.number(), cols = in.number();
    const u32 w = cols + 2, start = w + 1, goal = rows * w + cols;
    Grid cells = read_bordered(in, rows, cols, [](char c) { return c == '1'; });
    u8* open = cells.data();

    auto queue = make_queue(cells.size());
    u32 head = 0, tail = 0;
    open[start] = 0;
    queue[tail++] = start;
    for (int length = 1; head < tail; ++length) {
        for (const u32 end = tail; head < end;) {
            const u32 p = queue[head++];
            if (p == goal) {
                printf("%d\n", length);
                return;
            }
            for (u32 q : {p - 1, p + 1, p - w, p + w}) {
                if (open[q]) {
                    open[q] = 0;
                    queue[tail++] = q;
                }
            }
        }
    }
    puts("-1");
}

// ---------------------------------------------------------------- islands
// Input: "rows cols", then rows of '1' (land) and '0' (sea). Prints the number
// of islands, then the area of the largest.
//
// Union-find over the runs of land in each row, which beats a flood fill.

namespace {

// Disjoint sets of runs. A root holds minus its set's area; any other run, its parent.
class Islands {
public:
    explicit Islands(size_t most_runs) { link_.reserve(most_runs); }

    int runs() const { return link_.size(); }
    void add_run(int length) { link_.push_back(-length); }

    void join(int a, int b) {
        a = root(a), b = root(b);
        if (a == b) return;
        if (link_[a] > link_[b]) std::swap(a, b);
        link_[a] += link_[b];
        link_[b] = a;
    }

    void print() const {
        int count = 0, largest = 0;
        for (int link : link_) {
            count += link < 0;
            largest = std::max(largest, -link);
        }
        printf("%d\n%d\n", count, largest);
    }

private:
    int root(int run) {
        int top = run;
        while (link_[top] >= 0) top = link_[top];
        if (top != run) link_[run] = top;
        return top;
    }
    std::vector<int> link_;
};

}  // namespace

void islands(Input& in) {
    const int rows = in.number(), cols = in.number();
    Islands sets(size_t(rows) * (cols / 2 + 1));
    // Run k of a row covers the columns from bounds[2k] up to, but not including, bounds[2k + 1].
    std::vector<int> bounds(cols + 2), above(cols + 2);
    int first_above = 0;
    for (int r = 0; r < rows; ++r) {
        const char* text = in.row(cols);
        int n = 0;
        char previous = '0';
        for (int c = 0; c < cols; previous = text[c++]) {
            bounds[n] = c;
            n += text[c] != previous;
        }
        if (n % 2) bounds[n++] = cols;

        const int first = sets.runs(), runs = n / 2, runs_above = first - first_above;
        for (int k = 0; k < runs; ++k) sets.add_run(bounds[2 * k + 1] - bounds[2 * k]);
        for (int a = 0, k = 0; a < runs_above && k < runs;) {
            const int end_above = above[2 * a + 1], end = bounds[2 * k + 1];
            if (std::max(above[2 * a], bounds[2 * k]) < std::min(end_above, end)) {
                sets.join(first_above + a, first + k);
            }
            a += end_above <= end;
            k += end <= end_above;
        }
        bounds.swap(above);
        first_above = first;
    }
    sets.print();
}

// ------------------------------------------------------------------- risk
// Advent of Code 2021, day 15. Input: rows of costs '1' to '9', with no header.
// Prints the least total cost of the cells entered on a walk from the top left
// to the bottom right.
//
// Dijkstra with a ring of buckets. A cell costs the same from every side, so
// the first way found to it is the cheapest and no table of distances is needed.

void risk(Input& in) {
    const auto [rows, cols] = in.shape();
    const u32 w = cols + 2, start = w + 1, goal = rows * w + cols;
    Grid cells = read_bordered(in, rows, cols, [](char c) { return c - '0'; });
    u8* cost = cells.data();  // 0 on the border and once queued

    constexpr u32 RING = 16;  // more than the highest cost
    std::vector<u32> buckets[RING];
    cost[start] = 0;
    buckets[0].push_back(start);
    for (u32 total = 0;; ++total) {
        std::vector<u32>& bucket = buckets[total % RING];
        for (u32 p : bucket) {
            if (p == goal) {
                printf("%u\n", total);
                return;
            }
            for (u32 q : {p - 1, p + 1, p - w, p + w}) {
                if (cost[q]) {
                    buckets[(total + cost[q]) % RING].push_back(q);
                    cost[q] = 0;
                }
            }
        }
        bucket.clear();
    }
}

// ------------------------------------------------------------------- hill
// Input: "rows cols", then rows of heights below 250. A step may climb one unit
// at most, and drop any way. Prints the fewest steps from the top left to the
// bottom right, or -1 if there is no way.

void hill(Input& in) {
    constexpr u8 CLIFF = 255;  // too high to enter: the border, and cells once queued
    const int rows = in.number(), cols = in.number();
    const u32 w = cols + 2, start = w + 1, goal = rows * w + cols;
    Grid cells(size_t(rows + 2) * w, CLIFF);
    for (int r = 1; r <= rows; ++r)
        for (int c = 1; c <= cols; ++c) cells[r * w + c] = in.number();
    Grid unseen = cells;
    const u8* height = cells.data();
    u8* entry = unseen.data();

    auto queue = make_queue(cells.size());
    u32 head = 0, tail = 0;
    entry[start] = CLIFF;
    queue[tail++] = start;
    for (int steps = 0; head < tail; ++steps) {
        for (const u32 end = tail; head < end;) {
            const u32 p = queue[head++];
            if (p == goal) {
                printf("%d\n", steps);
                return;
            }
            const int reach = height[p] + 1;
            for (u32 q : {p - 1, p + 1, p - w, p + w}) {
                if (entry[q] <= reach) {
                    entry[q] = CLIFF;
                    queue[tail++] = q;
                }
            }
        }
    }
    puts("-1");
}
