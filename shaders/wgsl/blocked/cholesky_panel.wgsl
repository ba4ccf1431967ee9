// The Cholesky factor below the diagonal block that begins at column `first`, in place (potf2 and trsm). Every workgroup
// factors that block for itself, so none may store it. A last step, which `is_diagonal`, factors and stores all such blocks.
//
// A lane owns one row of ORDER entries. The first ORDER lanes have the block, and the others a strip below it. Each update
// moves a row left by one register, so that the steps of a phase share one loop body. Rows pass through workgroup memory,
// PIECE columns at a time.
//
// Launch: one workgroup for each member and strip, or diagonal block.

#include "shared/views.wgsl"
#include "shared/range.wgsl"
#from "shared/pieces.jinja" import find_move
#from "shared/registers.jinja" import declare

const ORDER = {{ order }}u;
const PIECE = {{ piece }}u;

// By the parity of k: the block's column k from row k + 1 on, and 1 over the root of its pivot.
var<workgroup> wg_column: array<array<E, ORDER>, 2>;
var<workgroup> wg_recip: array<T, 2>;
var<workgroup> wg_piece: array<array<E, PIECE + 1u>, SIZE>;

fn recip_root(pivot: T) -> T {
    return {{ "inverseSqrt(pivot)" if scalar == "f32" else "T(1) / sqrt(pivot)" }};
}

## Runs its body for each entry t that the lane moves of the piece from the panel's column `start` on. It is entry
## (i, j) of the matrix, and `staged` in workgroup memory.
#macro for_moves(start)
#for t in range(piece)
    {
        {{ find_move(t) }}
        let i = left + owner + select(0u, skipped, owner >= ORDER);
        let j = left + {{ start }}u + at;
        let staged = &wg_piece[owner][at];
        {{ caller(t) }}
    }
#endfor
#endmacro

## Declares a{c}, and the first `pivot`. Outside the matrix its last row and column repeat, and what lies above the
## diagonal reaches no result.
#macro load_row()
    {{ declare(each("a{0}", order)) }}
#for start in range(0, order, piece)
#call(t) for_moves(start)
        a{{ start + t }} = get_a(index, min(i, last), min(j, params.order - 1u));
#endcall
#endfor
#for start in range(0, order, piece)
#call(t) for_moves(start)
        *staged = a{{ start + t }};
#endcall
    workgroupBarrier(); // The piece is published.
#for t in range(piece)
    a{{ start + t }} = wg_piece[lane][{{ t }}];
#endfor
#if loop.first
    var pivot = re(a0);
    if (lane == 0u) { wg_recip[0] = recip_root(pivot); }
#endif
    workgroupBarrier(); // It has been read.
#endfor
#endmacro

## A step with `len` columns left. Row k + 1 finds the next `pivot` from its own entries, which saves a barrier.
#macro eliminate(len)
        let l = no_reassociate_entry(a0 * wg_recip[k % 2u]);
        let next = re(minus_times(a1, l, conj(l)));
        let next_recip = recip_root(next);
        if (lane == k + 1u) { wg_recip[~k % 2u] = next_recip; }
        if (lane < ORDER) { wg_column[k % 2u][(lane - k - 1u) % ORDER] = conj(l); }
        pivot = select(pivot, next, lane == k + 1u);
        wg_piece[lane][k % PIECE] = l;
        workgroupBarrier(); // Column k and the next pivot are published, and step k − 1 has read the other buffers.
#for c in range(1, len)
        a{{ c - 1 }} = minus_times(a{{ c }}, l, wg_column[k % 2u][{{ c - 1 }}]);
#endfor
#endmacro

@compute @workgroup_size(SIZE)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let index = group_of(group) / params.strips;
    let strip = group_of(group) % params.strips;
    let is_diagonal = params.is_diagonal != 0u;
    let left = select(params.first, strip * ORDER, is_diagonal);
    let skipped = select(strip * (SIZE - ORDER), 0u, is_diagonal);
    let last = min(left + select(skipped + SIZE, ORDER, is_diagonal), params.order) - 1u;
    {{ load_row() }}
    storageBarrier(); // Entries that stand in for others have been read.

#for first in range(0, order, phase)
#set end = first + phase
    for (var k = {{ first }}u; k < {{ end }}u; k++) {
        {{ eliminate(order - first) }}
    }
#if end % piece == 0
#call(t) for_moves(end - piece)
        let entry = *staged;
        if ((i <= last) & (j < i) & ((owner < ORDER) == is_diagonal)) { put_a(index, i, j, entry); }
#endcall
#if not loop.last
    workgroupBarrier(); // The piece has been stored.
#endif
#endif
#endfor
    if (is_diagonal & (left + lane <= last)) {
        put_a(index, left + lane, left + lane, from_real(sqrt(pivot)));
        raise_state(index, 0u, FAILURE, select(failed_at(left + lane), 0u, is_positive(pivot)));
    }
}
