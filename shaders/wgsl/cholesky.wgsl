// The Cholesky factorisation (potrf), or with a solve after it (posv).
//
// L is cut into square tiles of one entry or one pack a side. They are distributed cyclically over a grid
// of DOWN × ACROSS lanes, so that all lanes have work until the end, and those above the diagonal are
// mostly left out. At step k the owners of column k broadcast it, and every lane updates its tiles.
// Columns are divided by the roots of their pivots last. An upper factor is the transposed L of Aᵀ.
//
// Launch: MEMBERS × LANES lanes a workgroup.

#include "shared/dense.wgsl"
#include "shared/range.wgsl"
#from "shared/dense.jinja" import flush_outputs, for_steps, prologue, store_status
#from "shared/registers.jinja" import raise
#from "shared/vectors.jinja" import odd, part, several
#set lanes, count, edge = down * across, n // side, range(side)
#set row_slots, column_slots = (count + down - 1) // down, (count + across - 1) // across
#set input, own = "factors" if in_place else "a", "member" if lanes == 1 else "0u"

const N = {{ n }}u;
const LANES = {{ lanes }}u;
const DOWN = {{ down }}u;
const ACROSS = {{ across }}u;
const SIDE = {{ side }}u;
const LAST_TILE = {{ count - 1 }}u;
alias Line = {{ several(side) }};

#if lanes > 1
// The part of the pivot column below the diagonal, by the parity of its step.
var<workgroup> wg_column: array<array<Line, {{ odd(row_slots * down) }}>, 2u * MEMBERS>;
var<workgroup> wg_diagonal: array<array<T, {{ odd(n) }}>, MEMBERS>;
#endif
#if passes
#include "shared/substitution.wgsl"
#endif

// A pivot's reciprocal must be normal, and so must a multiplier that matters. So in a matrix with large entries, the row
// and the column of a huge diagonal entry are halved, and those of a tiny one raised. That row of L is scaled back in the
// end. This gives a bit for each huge and each tiny row in the tiles first, first + step, …
fn extreme_rows(index: u32, member: u32, first: u32, step: u32, tiles: u32) -> vec2u {
    var rows = vec2(0u);
    for (var bit = 0u; bit < {{ "no_unroll" if lanes > 1 }}(tiles * SIDE); bit++) {
        let i = min((first + bit / SIDE * step) * SIDE + bit % SIDE, {{ n - 1 }}u);
        let diagonal = {{ input ~ "_entry(index, i, i)" if side > 1 else "re(get_" ~ input ~ "(index, member, i, i))" }};
        let exponent = exponent_of(magnitude(diagonal));
        rows |= vec2(u32(exponent >= BIAS - 1), u32(exponent < -BIAS / 2)) << vec2(bit);
    }
    return rows;
}

fn row_shift(rows: vec2u, bit: u32) -> i32 {
    return i32((rows.y >> bit) & 1u) * (BIAS / 4) - i32((rows.x >> bit) & 1u);
}

## For each (r, c) that is `kept`, lane (p, q) owns the tile (row{r}, column{c}), whose row u is a{r}_{c}_{u}.
## This declares entry{r}_{c}_{u}_{v}, and raises `largest`. A tile outside the triangle is read from the diagonal.
#macro load_tiles(p, q, largest)
#for r in range(row_slots)
    let row{{ r }} = {{ p }} + {{ r * down }}u;
#endfor
#for c in range(column_slots)
    let column{{ c }} = {{ q }} + {{ c * across }}u;
#endfor
#for r, c in kept
#set tile = r ~ "_" ~ c
#set major, minor = ("j" ~ tile, "i" ~ tile) if upper else ("i" ~ tile, "j" ~ tile)
    let i{{ tile }} = min(row{{ r }}, LAST_TILE);
    let j{{ tile }} = min(column{{ c }}, i{{ tile }});
#for u in edge
    let line{{ tile }}_{{ u }} = get_{{ input }}(load_index, {{ own }}, {{ major }} * SIDE + {{ u }}u, {{ minor }});
#endfor
#endfor
#for r, c in kept
#set tile, crossing = r ~ "_" ~ c, r * down < (c + 1) * across
#for u in edge
#for v in edge
#set entry = "entry" ~ tile ~ "_" ~ u ~ "_" ~ v
#set stored = part("line" ~ tile ~ "_" ~ (v if upper else u), u if upper else v, side)
#if crossing and (v > u or complex)
    let {{ entry }} = select({{ "from_real(re(" ~ stored ~ "))" if complex else "T(0)" }}, {{ stored }}, j{{ tile }} < i{{ tile }});
#else
    let {{ entry }} = {{ stored }};
#endif
    {{ raise(largest, [entry]) }}
#endfor
#endfor
#endfor
#endmacro

## Declares the tiles, as the entries times `factor`. A loop over the first steps stops reassociation by itself.
#macro scale_tiles(factor)
#for r, c in kept
#for u in edge
    var a{{ r }}_{{ c }}_{{ u }} = Line({% for x in each("entry{0}_{1}_{2}_{3}", [r], [c], [u], side) %}{{ "no_reassociate_entry" if phases[0][1] == 1 }}({{ x }} * {{ factor }}), {% endfor %});
#endfor
#endfor
#endmacro

## Scales the extreme rows and columns of A, or else `undoes` that in the rows of L and in the roots.
#macro rescale_extremes(undoes)
        let rows = extreme_rows(load_index, member, p, DOWN, {{ row_slots }}u);
        let columns = extreme_rows(load_index, member, q, ACROSS, {{ column_slots }}u);
#for r, c in kept
#for u in edge
#if undoes
        a{{ r }}_{{ c }}_{{ u }} *= power_of_two(-row_shift(rows, {{ r * side + u }}u));
#else
        a{{ r }}_{{ c }}_{{ u }} *= power_of_two(row_shift(rows, {{ r * side + u }}u)) * {{ "Line" if side > 1 }}({{ each("power_of_two(row_shift(columns, {0}u))", range(c * side, (c + 1) * side)) | join(", ") }});
#endif
#endfor
#endfor
        {{ unroll("root{0}_{1} *= power_of_two(-row_shift(columns, {0}u * SIDE + {1}u));", column_slots, side) if undoes }}
#endmacro

## Broadcasts column k, which is column w of `tile`, and declares its `pivot`. That tile is in the slots (top, left).
#macro broadcast_column(top, left, w)
#if lanes == 1
            let pivot = re(a{{ top }}_{{ left }}_0);
#else
            let broadcast_buffer = &wg_column[(k & 1u) * MEMBERS + member];
            if (column{{ left }} == tile) {
#for r in range(left * across // down, row_slots)
#set column = each("a{0}_{1}_{2}" ~ part("", w, side), [r], [left], side)
#if r == top
                (*broadcast_buffer)[row{{ r }}] = Line({% for u in edge %}select(E(0), {{ column[u] }}, row{{ r }} {{ ">=" if u > w else ">" }} tile), {% endfor %});
                if (row{{ r }} == tile) { wg_diagonal[member][k] = re({{ column[w] }}); }
#else
                (*broadcast_buffer)[row{{ r }}] = Line({{ column | join(", ") if r > top else 0 }});
#endif
#endfor
            }
            workgroupBarrier(); // Column k is published, and step k − 1 has read the other buffer.
            let pivot = wg_diagonal[member][k];
#endif
#endmacro

## A −= v·vᴴ·recip from the slots (top, left) on, where v is the broadcast column.
#macro update_trailing(top, left, recip)
#set skip = 1 if lanes == 1 else 0
#for c in range(left + skip, column_slots)
## Only a product that is used once can be reassociated.
#set once = side == 1 and (top + 2 > row_slots or [row_slots - 2, c] not in kept)
#set mirrored = "a" ~ c ~ "_" ~ left ~ "_0" if lanes == 1 else "(*broadcast_buffer)[min(column" ~ c ~ ", LAST_TILE)]"
            let step{{ c }} = {{ "no_reassociate_entry" if once }}({{ recip }} * conj({{ mirrored }}));
#endfor
#for r in range(top + skip, row_slots)
            let v{{ r }} = {{ "a" ~ r ~ "_" ~ left ~ "_0" if lanes == 1 else "(*broadcast_buffer)[row" ~ r ~ "]" }};
#endfor
#for r, c in kept if r >= top and c >= left + skip
#for u in edge
            a{{ r }}_{{ c }}_{{ u }} = minus_times(a{{ r }}_{{ c }}_{{ u }}, {{ part("v" ~ r, u, side) }}, step{{ c }});
#endfor
#endfor
#endmacro

## Declares root{c}_{v}, the root of a column's pivot, and recip_root{c}_{v}, which is `scale` over that.
#macro find_roots(scale)
#for c in range(column_slots)
#for v in edge
    var root{{ c }}_{{ v }} = sqrt({% if lanes == 1 %}re(a{{ c }}_{{ c }}_0){% else %}wg_diagonal[member][min(column{{ c }}, LAST_TILE) * SIDE + {{ v }}u]{% endif %});
    let recip_root{{ c }}_{{ v }} = no_reassociate({{ scale }} / root{{ c }}_{{ v }});
#endfor
#endfor
#endmacro

## Stores the first `order` rows of L, with `fill` everywhere else.
#macro store_factor(order, fill, scale)
#for c in range(column_slots)
#for r in range(row_slots)
#set crossing = r * down < (c + 1) * across
    if ({{ "live" if lanes > 1 else "true" }} && row{{ r }} < {{ count }}u && column{{ c }} < {{ count }}u) {
#for u in edge
#for v in edge
#set l = "l" ~ u ~ "_" ~ v
#if [r, c] in kept
        var {{ l }} = {{ part("a" ~ r ~ "_" ~ c ~ "_" ~ u, v, side) }} * recip_root{{ c }}_{{ v }};
#if crossing and u == v
        {{ l }} = select({{ l }}, from_real(root{{ c }}_{{ v }} * {{ scale }}), row{{ r }} == column{{ c }});
#endif
        {{ l }} = select({{ fill }}, {{ l }}, row{{ r }} * SIDE + {{ u }}u < {{ order }}{% if crossing %} && row{{ r }} {{ ">" if v > u else ">=" }} column{{ c }}{% endif %});
#else
        let {{ l }} = {{ fill }};
#endif
#endfor
#endfor
#set major, minor, line = ("column" ~ c, "row" ~ r, "l{1}_{0}") if upper else ("row" ~ r, "column" ~ c, "l{0}_{1}")
#for u in edge
        put_factors(index, {{ own }}, {{ major }} * SIDE + {{ u }}u, {{ minor }}, Line({{ each(line, [u], side) | join(", ") }}));
#endfor
    }
#endfor
#endfor
#endmacro

@compute @workgroup_size(SIZE)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    {{ prologue(input, substitutes=passes) }}
    // Neighbouring lanes take tiles that are neighbours in memory.
    let p = j {{ "% DOWN" if upper else "/ ACROSS" }};
    let q = j {{ "/ DOWN" if upper else "% ACROSS" }};
    var own_largest = 0u;
    {{ load_tiles("p", "q", "own_largest") }}
    let largest = member_max(0u, member, own_largest);
    let non_finite = largest >= INFINITE;
    let shift = upward_shift(largest);
    {{ scale_tiles("power_of_two(shift)") }}
    let is_large = exponent_of(largest) > BIAS / 2;
    if (is_large) { {{ rescale_extremes(false) }} }

    // The order of the leading block that is positive definite.
    var order = select(N, 0u, non_finite);
#for first, end in phases
#call for_steps("tile", first, end)
#for w in edge
        {
            let k = tile * SIDE + {{ w }}u;
            {{ broadcast_column(first // down, first // across, w) }}
            order = select(min(order, k), order, is_positive(pivot));
            let recip = select(T(0), T(1) / pivot, is_positive(pivot));
            {{ update_trailing(first // down, first // across, "recip") }}
        }
#endfor
#endcall
#endfor

    let scale = power_of_two({{ "0i" if passes else "-shift / 2" }});
    let fill = E(select(T(0), nan(), non_finite));
    {{ find_roots("scale") }}
    if (is_large) { {{ rescale_extremes(true) }} }
#if in_place and lanes > 1
    storageBarrier(); // Every lane has read the diagonal, and the tiles that it was clamped to.
#endif
    {{ store_factor("order", "fill", "scale") }}
#if passes
    substitute(group.x, lane, non_finite, shift);
#else
    {{ store_status("status_of(non_finite, false, i32(select(order + 1u, 0u, order == N)))") }}
    {{ flush_outputs() }}
#endif
}
