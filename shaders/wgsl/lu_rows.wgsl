// What lu.wgsl does, for a square matrix that has one subgroup to itself.
//
// Lane j owns row j, and notes the position that the swaps give it, so no row moves until the end. At step k the subgroup
// finds the pivot, its owner broadcasts its row, and the later rows are updated. Memory is read and written by columns,
// so the matrix is transposed through workgroup memory on the way in and out.
//
// Launch: one workgroup of N lanes a member.

#include "shared/dense.wgsl"
#include "shared/range.wgsl"
#include "shared/pivot_search.wgsl"
#from "shared/dense.jinja" import prologue
#from "shared/lu.jinja" import find_lu_shift, finish_lu
#from "shared/registers.jinja" import declare, load_columns, load_packs, store_packs
#from "shared/vectors.jinja" import odd, part, several
#set input, column, row = "factors" if in_place else "a", each("a0_{0}", n), each("r{0}", n)
#set packs = (n + pack - 1) // pack

const N = {{ n }}u;
const LANES = N;

struct Pivot {
    recip: E,
    place: u32,
}

alias Pack = {{ several(pack) }};
// The pivot's row, by the parity of its step.
var<workgroup> wg_row: array<array<Pack, {{ packs }}>, 2>;
var<workgroup> wg_pivot: array<Pivot, N - 1u>;
// Some rows or columns on their way to being transposed.
var<workgroup> wg_lines: array<array<Pack, {{ odd(packs) }}>, {{ band }}>;

#include "shared/lu_sequel.wgsl"

// Whether a pivot of this magnitude is far from both ends of the range, so that its reciprocal needs no care.
fn is_ordinary(size: u32) -> bool {
    return size - (u32(BIAS - BIAS / 3) << FRACTION) < u32(2 * (BIAS / 3)) << FRACTION;
}

fn ordinary_reciprocal(pivot: E) -> E {
    return {{ "inverse" if complex else "refined_inverse" }}(pivot);
}

## Sets register i of `to` to register j of `source` in the lane whose `place` is i, and any `diagonal` to register j
## of `to`.
#macro transpose(source, place, to, diagonal=none)
#for top in range(0, n, band)
#if not loop.first
    workgroupBarrier(); // The last lines have been read.
#endif
    if ({{ place }} - {{ top }}u < {{ band }}u) { {{ store_packs("wg_lines[" ~ place ~ " - " ~ top ~ "u]", source) }} }
    workgroupBarrier(); // The next are published.
#for i in range(top, [top + band, n] | min)
    {{ to[i] }} = {{ part("wg_lines[" ~ (i - top) ~ "][j / " ~ pack ~ "u]", "j % " ~ pack ~ "u", pack) }};
#endfor
#if diagonal
    if (j - {{ top }}u < {{ band }}u) { {{ diagonal }} = {{ part("wg_lines[j - " ~ top ~ "u][j / " ~ pack ~ "u]", "j % " ~ pack ~ "u", pack) }}; }
#endif
#endfor
#endmacro

## Step k. Every lane finds the reciprocal of its own candidate while the subgroup searches.
#macro eliminate(k)
#set first, buffer = (k + 1) // pack * pack, "wg_row[" ~ k % 2 ~ "]"
    {
        var recip = ordinary_reciprocal(r{{ k }});
        let pivot = find_pivot({{ "pivot_size" if complex }}(r{{ k }}), select(NO_PLACE, position, position >= {{ k }}u));
        let is_pivot = position == pivot.x;
        var entry = r{{ k }};
        if (!is_ordinary(pivot.y)) {
            entry = no_reassociate_entry(entry * prescale_of(from_real(from_word(pivot.y))));
            recip = reciprocal(entry);
        }
        if (is_pivot) {
            {{ store_packs(buffer, each("r{0}", range(first, n)), first // pack) }}
            wg_pivot[{{ k }}] = Pivot(recip, position);
        }
        position = swapped(position, {{ k }}u, pivot.x);
        workgroupBarrier(); // The pivot's row is published, and step k − 1 has read the other buffer.
## Real rows that are finished take a multiplier of zero, which costs less than a branch.
        if ({{ "position > " ~ k ~ "u" if complex else "true" }}) {
            let l = select(E(0), times(entry, wg_pivot[{{ k }}].recip), position > {{ k }}u);
            r{{ k }} = select(r{{ k }}, l, position > {{ k }}u);
            {{ load_packs("u", buffer, n - first, first // pack) }}
#for c in range(k + 1, n)
            r{{ c }} = minus_times(r{{ c }}, u{{ c - first }}, l);
#endfor
        }
    }
#endmacro

@compute @workgroup_size(SIZE)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    {{ prologue(input, substitutes=passes) }}
    {{ load_columns(input, n, n, n) }}
    {{ find_lu_shift(column) }}
    if (shift != 0i) { {{ unroll("{0} *= power_of_two(shift);", column) }} }
    {{ declare(row) }}
    {{ transpose(column, "j", row) }}

    var position = j;
#for k in range(n - 1)
    {{ eliminate(k) }}
#endfor
    let place0 = select(wg_pivot[min(j, N - 2u)].place, j, non_finite | (j == N - 1u));

    var pivot0 = E(0);
    {{ transpose(row, "position", column, "pivot0") }}
    var peak = 0u;
#if not determinant
    if ((shift != 0i) | non_finite) {
        let scale = power_of_two({{ "0i" if passes else "-shift" }});
        {{ unroll("a0_{0} = a0_{0} * select(T(1), scale, j >= {0}u) + E(nan_if_non_finite);", n) }}
    }
    {{ unroll("peak = max(peak, largest_part(a0_{0}));", n) }}
    if (live) { {{ unroll("put_factors(index, member, {0}u, j, a0_{0});", n) }} }
#endif
    {{ finish_lu("peak") }}
}
