// For kernels in which a lane takes a slab: DEPTH neighbouring entries of one column.

const DEPTH = {{ depth }}u;

struct Slab {
    index: u32,
    top: u32,
    column: u32,
}

fn slab_of(item: u32) -> Slab {
    let slabs = (params.rows + DEPTH - 1u) / DEPTH;
    let row = item / params.columns;
    return Slab(row / slabs, row % slabs * DEPTH, item % params.columns);
}

// Whether i − j lies in the band of diagonals that the step is about.
fn in_band(i: u32, j: u32) -> bool {
    return i32(i - j) >= i32(params.lowest) && i32(i - j) <= i32(params.highest);
}
