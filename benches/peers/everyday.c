// The claims of ../everyday.claims, as a mathematician would write them in C: one thread, no symmetry.
//   everyday (triangles | sumsets | squares | parts | collatz | majors) N
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int n;

// The fewest one-coloured triangles in a two-colouring of the complete graph.
static long triangles(void) {
    int bit[16][16], pairs = 0;
    for (int i = 0; i < n; i++)
        for (int j = i + 1; j < n; j++) bit[i][j] = pairs++;
    long least = 1L << 60;
    for (uint64_t g = 0; g < 1ULL << pairs; g++) {
        long found = 0;
        for (int i = 0; i < n; i++)
            for (int j = i + 1; j < n; j++)
                for (int k = j + 1; k < n; k++) {
                    int a = g >> bit[i][j] & 1, b = g >> bit[i][k] & 1, c = g >> bit[j][k] & 1;
                    found += a == b && b == c;
                }
        if (found < least) least = found;
    }
    return least;
}

// The subsets of 0..n with more sums than differences.
static long sumsets(void) {
    long found = 0;
    for (uint64_t s = 0; s < 2ULL << n; s++) {
        int member[32], size = 0;
        for (int i = 0; i <= n; i++)
            if (s >> i & 1) member[size++] = i;
        uint64_t sums = 0, differences = 0;
        for (int a = 0; a < size; a++)
            for (int b = 0; b < size; b++) {
                sums |= 1ULL << (member[a] + member[b]);
                differences |= 1ULL << (member[a] - member[b] + n);
            }
        found += __builtin_popcountll(sums) > __builtin_popcountll(differences);
    }
    return found;
}

// The squares uu, by position and length, in all binary words of length n.
static long squares(void) {
    long found = 0;
    char w[64];
    for (uint64_t code = 0; code < 1ULL << n; code++) {
        for (int i = 0; i < n; i++) w[i] = code >> i & 1;
        for (int half = 1; 2 * half <= n; half++)
            for (int i = 0; i + 2 * half <= n; i++) {
                int k = 0;
                while (k < half && w[i + k] == w[i + half + k]) k++;
                found += k == half;
            }
    }
    return found;
}

// The number of different parts, summed over the partitions of n.
static int part[256];
static long parts(int left, int most, int length) {
    if (!left) {
        long different = 0;
        for (int i = 0; i < length; i++) different += !i || part[i] != part[i - 1];
        return different;
    }
    long total = 0;
    for (part[length] = 1; part[length] <= most && part[length] <= left; part[length]++)
        total += parts(left - part[length], part[length], length + 1);
    return total;
}

// The longest Collatz trajectory from 1..n.
static long collatz(void) {
    long most = 0;
    for (long start = 1; start <= n; start++) {
        long steps = 0;
        for (long x = start; x != 1; steps++) x = x % 2 ? 3 * x + 1 : x / 2;
        if (steps > most) most = steps;
    }
    return most;
}

// The different pairs (major index of p, major index of its inverse).
static int p[16], place[16];
static long seen[128][128];
static int major(const int *q) {
    int sum = 0;
    for (int i = 1; i < n; i++) sum += q[i - 1] > q[i] ? i : 0;
    return sum;
}
static long majors(int length) {
    if (length == n) {
        for (int i = 0; i < n; i++) place[p[i]] = i;
        return !seen[major(p)][major(place)]++;
    }
    long fresh = 0;
    for (int i = length; i < n; i++) {
        int t = p[i];
        p[i] = p[length], p[length] = t;
        fresh += majors(length + 1);
        p[length] = p[i], p[i] = t;
    }
    return fresh;
}

int main(int argc, char **argv) {
    if (argc != 3) return 2;
    const char *task = argv[1];
    n = atoi(argv[2]);
    for (int i = 0; i < 16; i++) p[i] = i;
    long value = !strcmp(task, "triangles") ? triangles()
                 : !strcmp(task, "sumsets") ? sumsets()
                 : !strcmp(task, "squares") ? squares()
                 : !strcmp(task, "parts")   ? parts(n, n, 0)
                 : !strcmp(task, "collatz") ? collatz()
                 : !strcmp(task, "majors")  ? majors(0)
                                            : -1;
    printf("%ld\n", value);
    return value < 0;
}
