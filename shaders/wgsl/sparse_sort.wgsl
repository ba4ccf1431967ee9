// One pass of a stable radix sort of keys with their places, by a digit of 8 bits. It takes three dispatches.
//
// `count` counts the digits of a tile, which is ROUNDS × SIZE keys. `scan` sums one digit's counts over the
// tiles. `scatter` moves a tile, SIZE keys at a time: each lane sets its bit in the mask of its digit, and its
// rank is the number of bits before its own. No place depends on the order in which atomics run.
//
// Launch: one workgroup of SIZE lanes a tile, or in `scan` a digit.

const SIZE = {{ size }}u;
const ROUNDS = {{ rounds }}u;
const RADIX = 256u;

struct Params {
    // This dispatch's first workgroup.
    first: u32,
    entries: u32,
    tiles: u32,
    // The digit's lowest bit.
    shift: u32,
}
@group(0) @binding(0) var<uniform> params: Params;
// For each digit a word a tile, and one for the total. `scan` makes each the sum of those before it.
@group(0) @binding(1) var<storage, read_write> counts: array<u32>;
@group(0) @binding(2) var<storage, read> keys: array<u32>;
@group(0) @binding(3) var<storage, read> places: array<u32>;
@group(0) @binding(4) var<storage, read_write> sorted_keys: array<u32>;
@group(0) @binding(5) var<storage, read_write> sorted_places: array<u32>;

fn count_at(digit: u32, tile: u32) -> u32 {
    return digit * (params.tiles + 1u) + tile;
}

fn digit_of(key: u32) -> u32 {
    return (key >> params.shift) % RADIX;
}

#if step == "count"
var<workgroup> wg_counts: array<atomic<u32>, RADIX>;

fn run(tile: u32, lane: u32) {
    for (var digit = lane; digit < RADIX; digit += SIZE) { atomicStore(&wg_counts[digit], 0u); }
    workgroupBarrier(); // The counts are clear.
    let stop = min((tile + 1u) * ROUNDS * SIZE, params.entries);
    for (var at = tile * ROUNDS * SIZE + lane; at < stop; at += SIZE) { atomicAdd(&wg_counts[digit_of(keys[at])], 1u); }
    workgroupBarrier(); // The counts are whole.
    for (var digit = lane; digit < RADIX; digit += SIZE) { counts[count_at(digit, tile)] = atomicLoad(&wg_counts[digit]); }
}
#elif step == "scan"
var<workgroup> wg_sums: array<u32, SIZE>;

// A lane owns a run of neighbouring tiles.
fn run(digit: u32, lane: u32) {
    let length = (params.tiles + SIZE - 1u) / SIZE;
    let first = count_at(digit, min(lane * length, params.tiles));
    let stop = count_at(digit, min((lane + 1u) * length, params.tiles));
    var own = 0u;
    for (var at = first; at < stop; at++) { own += counts[at]; }
    wg_sums[lane] = own;
    workgroupBarrier(); // The runs' sums are published.
    var sum = 0u;
    for (var other = 0u; other < lane; other++) { sum += wg_sums[other]; }
    for (var at = first; at < stop; at++) {
        let count = counts[at];
        counts[at] = sum;
        sum += count;
    }
    if (lane == SIZE - 1u) { counts[count_at(digit, params.tiles)] = sum; }
}
#else
const WORDS = (SIZE + 31u) / 32u;

// Where each digit's next key goes, and the lanes that have that digit in this round.
var<workgroup> wg_next: array<u32, RADIX>;
var<workgroup> wg_masks: array<atomic<u32>, WORDS * RADIX>;

fn run(tile: u32, lane: u32) {
    var lower = 0u;
    var summed = 0u;
    for (var digit = lane; digit < RADIX; digit += SIZE) {
        for (; summed < digit; summed++) { lower += counts[count_at(summed, params.tiles)]; }
        wg_next[digit] = lower + counts[count_at(digit, tile)];
    }
    for (var at = lane; at < WORDS * RADIX; at += SIZE) { atomicStore(&wg_masks[at], 0u); }

    let stop = min((tile + 1u) * ROUNDS * SIZE, params.entries);
    for (var first = tile * ROUNDS * SIZE; first < stop; first += SIZE) {
        let is_live = first + lane < stop;
        let key = keys[min(first + lane, stop - 1u)];
        let place = places[min(first + lane, stop - 1u)];
        let digit = digit_of(key);
        let bit = 1u << (lane % 32u);
        workgroupBarrier(); // The masks are clear.
        if (is_live) { atomicOr(&wg_masks[lane / 32u * RADIX + digit], bit); }
        workgroupBarrier(); // The masks are whole.
        var rank = 0u;
        var count = 0u;
        for (var word = 0u; word < WORDS; word++) {
            let mask = atomicLoad(&wg_masks[word * RADIX + digit]);
            if (word == lane / 32u) { rank = count + countOneBits(mask & (bit - 1u)); }
            count += countOneBits(mask);
        }
        let next = wg_next[digit];
        workgroupBarrier(); // The masks have been read.
        if (is_live) {
            sorted_keys[next + rank] = key;
            sorted_places[next + rank] = place;
            if (rank == 0u) {
                wg_next[digit] = next + count;
                for (var word = 0u; word < WORDS; word++) { atomicStore(&wg_masks[word * RADIX + digit], 0u); }
            }
        }
    }
}
#endif

@compute @workgroup_size(SIZE)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    run(params.first + group.x, lane);
}
