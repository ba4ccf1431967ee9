// What the reduction kernels share: the parameters, and the partial results that tiles hand on.
//
// Rows and segment ends are merged into one sequence in which end e follows the rows before
// offset e, and closes segment e − 1. (End 0 closes nothing.) Tiles are equal lengths of that
// sequence, so each has the same work whatever the lengths of the segments.

#include "shared/scalar.wgsl"

const SIZE = {{ size }}u;
// The values in a row, and the results for a segment.
const WIDTH = {{ width }}u;
const COLUMNS = {{ columns }}u;

struct Params {
    zero: u32,
    rows: u32,
    ends: u32,
    tile_length: u32,
    // A segment's length where there are no offsets, and the rows that indices may pick from.
    fixed_length: u32,
    source_rows: u32,
    ddof: u32,
    // This dispatch's first tile or workgroup, and how many tiles or carries there are.
    first: u32,
    count: u32,
    // Data past the size of a binding is bound a window at a time. A dispatch does the tiles that
    // begin among these rows and ends, and each binding begins at the given element of its array.
    first_row: u32,
    last_row: u32,
    first_end: u32,
    last_end: u32,
    rows_base: u32,
    offsets_base: u32,
    results_base: u32,
    means_base: u32,
    weights_base: u32,
    // A weighted sum is α times itself plus β times what it replaces; these are their bits. Its two
    // dense matrices have strides, between rows and between packs of columns.
    alpha: vec2u,
    beta: vec2u,
    source_strides: vec2u,
    result_strides: vec2u,
    source_base: u32,
    // Where a schedule has the list of this level.
    list: u32,
}
@group(0) @binding(0) var<uniform> params: Params;

// The bits of the status.
const OFFSETS_CLAMPED = 1u;
const INDICES_CLAMPED = 2u;

// A tile's or a block of tiles' part in the segments that reach over its edges.
struct Carry {
    // The part of the first segment that ends here, and of the one that is still open at the end.
    head: Partial,
    tail: Partial,
    // That first segment and its length, if it began earlier. Otherwise OPEN or COMPLETE.
    segment: u32,
    length: u32,
}
// No segment ends here.
const OPEN = 0xffffffffu;
// One does, and needs nothing from before.
const COMPLETE = 0xfffffffeu;
