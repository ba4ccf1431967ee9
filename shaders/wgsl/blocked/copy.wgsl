// Moves matrices into range before a blocked routine, or makes its results of what it leaves. A member with
// non-finite input goes in as zeros, and comes out as NaN.
//
// A lane owns a chunk of a column. It may be copied onto itself.

#include "shared/views.wgsl"
#include "shared/column_chunk.wgsl"
#include "shared/range.wgsl"
#if scaling == "Symmetric"
#include "shared/symmetric.wgsl"
#elif scaling == "Condensed"
#include "shared/condensed.wgsl"
#endif

// Columns for QR leave room for a sum of 2²² squares, and complex ones for what shared/reflector.wgsl says.
const COLUMN = {{ ((30 if complex else 50) if scalar == "f32" else (450 if complex else 490)) }}i;

fn range_at(index: u32, word: u32) -> vec2u {
    return vec2(get_state(index, 0u, word), get_state(index, 0u, word + 1u));
}

// The shift on the way in.
fn shift_of(index: u32, j: u32) -> i32 {
    let matrix = range_at(index, LARGEST);
#if scaling in ["Columns", "UnitColumns", "ColumnsFromUnit", "Reflected", "Sides"]
    let column = range_at(index, OWN + 2u * j);
#endif
#if scaling == "Lu"
    return lu_shift(matrix.x, matrix.y);
#elif scaling == "Cholesky"
    return upward_shift(matrix.x);
#elif scaling == "Root"
    return upward_shift(matrix.x) / 2i;
#elif scaling == "Symmetric"
    return shift_to(SYMMETRIC, matrix.x);
#elif scaling == "Condensed"
    return shift_to(CONDENSED, matrix.x);
#elif scaling == "Columns"
    return shift_to(COLUMN, column.x);
#elif scaling == "UnitColumns"
    return unit_shift(column.x);
#elif scaling == "ColumnsFromUnit"
    return shift_to(COLUMN, column.x) - unit_shift(column.x);
#elif scaling == "Reflected"
    return reflected_shift(column.x, column.y);
#elif scaling == "Recorded"
    return i32(get_state(index, 0u, OWN + 2u * j));
#elif scaling == "Sides"
    // If the matrix was shifted, that has scaled the solution too.
    let of_factors = select(lu_shift(matrix.x, matrix.y), upward_shift(matrix.x), params.power == 2u);
    let of_matrix = select(0i, of_factors, params.was_shifted != 0u);
    return side_shift(column, range_at(index, PIVOTS), i32(params.power), of_matrix){{ " - of_matrix" if out }};
#else
    return 0i;
#endif
}

// Copies as many entries of column j as a lane holds at once.
fn copy_rows(index: u32, top_row: u32, j: u32, failure: u32, shift: i32) {
#if source == "Ranked"
    let rank = get_ranks(index, 0u, j);
    let sign = select(T(1), T(-1), params.negates != 0u && rank >> 31u != 0u);
#elif source == "Reflectors"
    let beta = get_records(index, 0u, j);
    let scale = get_records(index, 2u, j);
#endif
#for t in range(held)
    let i{{ t }} = min(top_row + {{ t }}u, params.rows - 1u);
#if source == "Identity"
    let entry{{ t }} = from_real(T(i{{ t }} == j));
#elif source == "Mirrored"
    let entry{{ t }} = hermitian(get_a(index, max(i{{ t }}, j), min(i{{ t }}, j)), i{{ t }}, j);
#elif source == "Ranked"
    let entry{{ t }} = get_a(index, i{{ t }}, j) * sign;
#elif source == "Reflectors"
    let entry{{ t }} = select(times(get_a(index, i{{ t }}, j), select(from_real(T(1)), scale, i{{ t }} > j)), beta, i{{ t }} == j);
#else
    var entry{{ t }} = E(0);
#endif
#endfor
#if source == "Plain"
    if (params.keep != 0u || meets_band(top_row, j, {{ held }}u)) {
        {{ unroll("entry{0} = as_read(get_a(index, i{0}, j), i{0}, j);", held) }}
    }
#endif
#if source == "Summed"
    for (var top = 0u; top < params.source_rows; top += params.rows) {
        {{ unroll("entry{0} += get_a(index, top + i{0}, j);", held) }}
    }
#endif
#if out and scaling == "Sides"
    // A system that has failed has no solution.
    let fill = E(select(T(0), nan(), failure != 0u));
    let rows = select(params.rows, 0u, failure != 0u);
#else
    let fill = E({{ "select(T(0), nan(), failure == NON_FINITE_INPUT)" if out else "0" }});
    // A Cholesky factor keeps the rows before the pivot that failed.
    let rows = select({{ "~failure - 1u" if scaling == "Root" else "params.rows" }}, 0u, failure == NON_FINITE_INPUT);
#endif
    var peak = 0u;
#for t in range(held)
    if (top_row + {{ t }}u < params.rows) {
        // Outside the band, entries are dropped or else kept as they are.
        let other = select(fill, entry{{ t }}, params.keep != 0u);
        let entry = select(fill, select(other, shifted_entry(entry{{ t }}, shift), in_band(i{{ t }}, j)), i{{ t }} < rows);
        peak = max(peak, largest_part(entry));
        put_b(index, i{{ t }}, {{ "rank & 0x7fffffffu" if source == "Ranked" else "j" }}, entry);
    }
#endfor
#if out
    raise_state(index, 0u, PEAK, select(0u, peak, peak >= INFINITE));
#endif
}

@compute @workgroup_size(SIZE)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let chunk = column_chunk_of(item_of(group, lane));
    let index = chunk.index;
    let j = chunk.column;
    if (index >= params.count) { return; }
    let failure = get_state(index, 0u, FAILURE);
    let shift = {{ "-" if out }}shift_of(index, j);
#if scaling == "Root"
    // A Cholesky factor is in its place, with zeros above it, and cannot have overflowed.
    if (failure == 0u && shift == 0i) { return; }
#elif out and scaling in ["Columns", "ColumnsFromUnit"]
    // So are the reflectors below an R.
    if (failure == 0u && params.keep != 0u && !meets_band(chunk.top, j, DEPTH)) { return; }
#endif
    for (var done = 0u; done < DEPTH && chunk.top + done < params.rows; done += {{ held }}u) {
        copy_rows(index, chunk.top + done, j, failure, shift);
    }
}
