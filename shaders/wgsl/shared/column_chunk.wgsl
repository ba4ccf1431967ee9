// For kernels in which a lane takes a chunk of DEPTH neighbouring entries of one column.

const DEPTH = {{ depth }}u;

struct ColumnChunk {
    index: u32,
    top: u32,
    column: u32,
}

fn column_chunk_of(item: u32) -> ColumnChunk {
    let chunks = (params.rows + DEPTH - 1u) / DEPTH;
    let row = item / params.columns;
    return ColumnChunk(row / chunks, row % chunks * DEPTH, item % params.columns);
}

// Whether i − j lies in the band of diagonals that the step is about.
fn in_band(i: u32, j: u32) -> bool {
    return i32(i - j) >= i32(params.lowest) && i32(i - j) <= i32(params.highest);
}

// Whether any of so many entries of column j from row `top` on do.
fn meets_band(top: u32, j: u32, len: u32) -> bool {
    return i32(top + len - 1u - j) >= i32(params.lowest) && i32(top - j) <= i32(params.highest);
}

// Entry (i, j), without an imaginary part that the band leaves out.
fn as_read(entry: E, i: u32, j: u32) -> E {
    return {{ "select(entry, from_real(re(entry)), i == j && params.hermitian != 0u)" if complex else "entry" }};
}
