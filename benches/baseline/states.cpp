// Cheapest ways for a walker with a state. Each search ends when it takes up its goal.

#include "common.h"

namespace {

// Dijkstra's queue for costs from 1 to N - 1: a ring of buckets, one for each total.
template <int N>
class Buckets {
public:
    void push(int total, u32 state) {
        ring_[u32(total) % N].push_back(state);
        ++waiting_;
    }

    // Calls `visit(total, state)` by rising total until it returns true. Returns that total, or -1.
    template <class F>
    int run(F visit) {
        for (int total = 0; waiting_ > 0; ++total) {
            auto& bucket = ring_[total % N];
            for (u32 state : bucket)
                if (visit(total, state)) return total;
            waiting_ -= bucket.size();
            bucket.clear();
        }
        return -1;
    }

private:
    std::vector<u32> ring_[N];
    size_t waiting_ = 0;
};

}  // namespace

// Dijkstra over (cell, heading, run). A cost depends only on the cell entered, so a state's first total is its least.
void crucible(Input& in) {
    constexpr u32 SHORTEST = 4, LONGEST = 10, RIGHT = 1;
    const auto [rows, cols] = in.shape();
    const Grid heat = read_bordered(in, rows, cols, [](char c) { return c - '0'; });  // 1 to 9
    const int w = cols + 2, step[] = {-w, 1, w, -1};
    const u32 goal = rows * w + cols;
    std::vector<u64> seen(heat.size());  // a bit for each heading and run
    Buckets<16> queue;
    queue.push(0, (w + 1) << 6 | RIGHT << 4);
    const int least = queue.run([&](int total, u32 state) {
        const u32 at = state >> 6, heading = state >> 4 & 3, run = state & 15;
        if (at == goal && run >= SHORTEST) return true;
        const auto go = [&](u32 way, u32 length) {
            const u32 to = at + step[way], carried = way << 4 | length;
            if (!heat[to] || seen[to] >> carried & 1) return;
            seen[to] |= u64(1) << carried;
            queue.push(total + heat[to], to << 6 | carried);
        };
        if (run < LONGEST) go(heading, run + 1);
        if (run == 0 || run >= SHORTEST) go((heading + 1) & 3, 1), go((heading + 3) & 3, 1);
        return false;
    });
    printf("%d\n", least);
}

// Breadth first over (cell, keys held).
void keys(Input& in) {
    const int rows = in.number(), cols = in.number(), w = cols + 2;
    const Grid maze = read_bordered(in, rows, cols, [](char c) { return c == '#' ? 0 : c; });
    std::vector<u64> seen(maze.size());  // a bit for each set of keys
    const auto queue = make_queue(maze.size() * 64);
    const int start = std::find(maze.begin(), maze.end(), '0') - maze.begin();
    int tail = 0;
    queue[tail++] = start << 6;
    seen[start] = 1;
    for (int head = 0, moves = 1; head < tail; ++moves) {
        for (const int end = tail; head < end; ++head) {
            const int at = queue[head] >> 6, held = queue[head] & 63;
            for (int to : {at - w, at - 1, at + 1, at + w}) {
                const int symbol = maze[to];
                int now = held;
                if (symbol != '.') {
                    if (!symbol) continue;
                    if (symbol == '1') return void(printf("%d\n", moves));
                    if (symbol >= 'a') now |= 1 << (symbol - 'a');
                    else if (symbol >= 'A' && !(held >> (symbol - 'A') & 1)) continue;
                }
                if (seen[to] >> now & 1) continue;
                seen[to] |= u64(1) << now;
                queue[tail++] = to << 6 | now;
            }
        }
    }
    puts("-1");
}

// Breadth first over (cell, walls broken), for at most 14 walls.
void break_walls(Input& in) {
    const int rows = in.number(), cols = in.number(), allowed = in.number(), w = cols + 2;
    const Grid wall = read_bordered(in, rows, cols, [](char c) { return c == '1'; });
    const int goal = rows * w + cols;
    // A bit for each number of broken walls with which a cell may still be entered.
    std::vector<uint16_t> open(wall.size());
    for (int r = 1; r <= rows; ++r) std::fill_n(&open[r * w + 1], cols, (2 << allowed) - 1);
    const auto queue = make_queue(wall.size() * (allowed + 1));
    int tail = 0;
    queue[tail++] = (w + 1) << 4;
    open[w + 1] ^= 1;
    for (int head = 0, cells = 1; head < tail; ++cells) {
        for (const int end = tail; head < end; ++head) {
            const int at = queue[head] >> 4, broken = queue[head] & 15;
            if (at == goal) return void(printf("%d\n", cells));
            for (int to : {at - w, at - 1, at + 1, at + w}) {
                const int now = broken + wall[to];
                if (!(open[to] >> now & 1)) continue;
                open[to] ^= 1 << now;
                queue[tail++] = to << 4 | now;
            }
        }
    }
    puts("-1");
}
