// What the baselines share: the input reader and a few grid helpers.

#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <utility>
#include <vector>

#include <sys/stat.h>

using u8 = uint8_t;
using u32 = uint32_t;
using u64 = uint64_t;
using Grid = std::vector<u8>;

// All of standard input, with a cursor.
class Input {
public:
    Input() {
        struct stat st;
        size_t capacity = 1 << 16, size = 0;
        if (fstat(0, &st) == 0) capacity += st.st_size;  // a file needs one read
        for (;; capacity *= 2) {
            text_ = static_cast<char*>(realloc(text_, capacity + 1));
            if (!text_) abort();
            size += fread(text_ + size, 1, capacity - size, stdin);
            if (size < capacity) break;
        }
        text_[size] = '\0';
        at_ = text_;
        end_ = text_ + size;
    }
    Input(const Input&) = delete;
    ~Input() { free(text_); }

    // The next non-negative decimal number.
    int number() {
        const char* p = skip_space();
        int n = 0;
        while (*p >= '0') n = n * 10 + (*p++ - '0');
        at_ = p;
        return n;
    }

    // The next decimal number, which may have a minus sign.
    int signed_number() {
        at_ = skip_space();
        const bool negative = *at_ == '-';
        at_ += negative;
        return negative ? -number() : number();
    }

    // The next number of the form 12.345. With at most 15 digits, it is rounded correctly.
    double decimal() {
        double digits = number(), scale = 1;
        if (*at_ == '.') {
            for (++at_; *at_ >= '0'; ++at_, scale *= 10) digits = digits * 10 + (*at_ - '0');
        }
        return digits / scale;
    }

    // The rows and columns of a grid of characters that makes up the rest of the input.
    std::pair<int, int> shape() const {
        const char* p = skip_space();
        const int cols = strcspn(p, "\n");
        return {int((end_ - p + 1) / (cols + 1)), cols};
    }

    // The next row of `cols` characters.
    const char* row(int cols) {
        const char* p = skip_space();
        at_ = p + cols;
        return p;
    }

private:
    const char* skip_space() const {
        const char* p = at_;
        while (*p && *p <= ' ') ++p;
        return p;
    }
    char* text_ = nullptr;
    const char *at_, *end_;
};

// Room for `cells` indices, left uninitialised so that unused pages cost nothing.
inline std::unique_ptr<u32[]> make_queue(size_t cells) {
    return std::unique_ptr<u32[]>(new u32[cells + 1]);
}

// Reads rows of characters into a grid with a one-cell border of zeros, so that
// a row takes cols + 2 bytes. Each cell becomes `value(its character)`.
template <class F>
Grid read_bordered(Input& in, int rows, int cols, F value) {
    const size_t w = cols + 2;
    Grid grid((rows + 2) * w);
    for (int r = 1; r <= rows; ++r) {
        const char* text = in.row(cols);
        u8* out = &grid[r * w + 1];
        for (int c = 0; c < cols; ++c) out[c] = value(text[c]);
    }
    return grid;
}

// Copies each edge of a bordered grid into the opposite border, which makes it a torus.
inline void wrap_border(Grid& grid, int rows, int cols) {
    const size_t w = cols + 2;
    for (int r = 1; r <= rows; ++r) {
        grid[r * w] = grid[r * w + cols];
        grid[r * w + cols + 1] = grid[r * w + 1];
    }
    memcpy(&grid[0], &grid[rows * w], w);
    memcpy(&grid[(rows + 1) * w], &grid[w], w);
}
