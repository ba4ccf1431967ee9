// What the kernels for tall matrices of few columns share.
//
// LANES lanes share a matrix, or a chunk of its rows. Lane j owns the rows j, j + LANES, …, each in a slot of
// registers. Sums down the columns are merged through wg_entries, through which rows also pass on their way to a
// buffer.

#include "shared/merge.wgsl"
#include "shared/reflector.wgsl"

const CHUNK = LANES * {{ slots }}u;
// Columns are scaled for a sum of 2³¹ squares.
const TALL_SCALED = SCALED - 12i;
// Shifted down by this, a chunk's column is no longer than 1, so its product with a right-hand side is in range.
const TO_UNIT = TALL_SCALED + 7i;

// A row of a member, and the end of the rows of its chunk. A member past the end of the batch has none.
struct Place {
    index: u32,
    chunk: u32,
    row: u32,
    end: u32,
}

fn place_of(item: u32, row: u32) -> Place {
    let chunks = {{ "params.chunks" if chunked else "1u" }};
    let top = item % chunks * CHUNK;
    return Place(item / chunks, item % chunks, top + row, select(0u, min(params.rows, top + CHUNK), item / chunks < params.count));
}

// A magnitude or a min key travels as its exponent, which is an ordinary number.
fn offer_word(lane: u32, c: u32, word: u32) {
    offer(lane, c, from_real(T(word >> FRACTION)));
}

fn total_word(member: u32, c: u32) -> u32 {
    return u32(re(wg_totals[member][c])) << FRACTION;
}
