// The form of shared/substitution.wgsl for many right-hand sides.
//
// Lane j owns the whole right-hand sides j, j + LANES, …, some at a time, so no solution is broadcast. The factors pass
// through workgroup memory in panels of columns.

#from "shared/registers.jinja" import raise
#from "shared/vectors.jinja" import odd, pack_from, part, several
#set packs = (n + pack - 1) // pack

var<workgroup> wg_panel: array<array<{{ several(pack) }}, {{ odd(chunk * (packs // 2 * 2 + 1)) }}>, MEMBERS>;
#if divides
var<workgroup> wg_divisors: array<array<Divisor, {{ odd(n) }}>, MEMBERS>;
#endif
#if pivoted
var<workgroup> wg_origins: array<array<u32, {{ odd(n) }}>, MEMBERS>;
#endif

## The row of B or of X that belongs to row i of the factors.
{% macro outer_row(i, is_swapped) %}{{ "wg_origins[member][" ~ i ~ "]" if pivoted and is_swapped else i ~ "u" }}{% endmacro %}

## Declares x{w}_{i}: the right-hand sides column{w}, each scaled by its side_shift{w}.
#macro load_columns_of_b(first)
#for w in range(width)
#set registers = each("x{0}_{1}", [w], n)
        let column{{ w }} = min({{ first }} + j + {{ w * lanes }}u, SIDES - 1u);
#for i in range(n)
#set row = outer_row(i, not swaps_last)
        var x{{ w }}_{{ i }} = {{ "from_real(T(" ~ row ~ " == column" ~ w ~ "))" if identity else "get_b(load_index, member, " ~ row ~ ", column" ~ w ~ ")" }};
#endfor
        var largest{{ w }} = {{ "magnitude(T(1))" if identity else "0u" }};
        {{ raise("largest" ~ w, registers) if not identity }}
        let side_shift{{ w }} = shift_of_side(load_index, member, column{{ w }}, largest{{ w }}, largest_pivot, shift);
        if (side_shift{{ w }} != 0i) { {{ unroll("{0} = shifted_entry({0}, side_shift{1});", registers, [w]) }} }
#endfor
#endmacro

## Publishes the `steps` columns of a triangle from `base` on, and raises `largest_factor`.
#macro stage_panel(solve, base, steps)
#set top, end = (base // pack, packs) if solve.lower else (0, (base + steps + pack - 1) // pack)
#set items = steps * (end - top)
#for t in range(0, items, lanes)
        {
            let item = min(j + {{ t }}u, {{ items - 1 }}u);
            let k = {{ base }}u + item {{ "/ " ~ (end - top) if solve.transposed else "% " ~ steps }}u;
            let at = {{ top }}u + item {{ "% " ~ (end - top) if solve.transposed else "/ " ~ steps }}u;
#for r in range(pack)
            let row{{ r }} = min(at * {{ pack }}u + {{ r }}u, LAST_ROW);
            let stored{{ r }} = factor_entry(load_index, member, {{ "k, row" ~ r if solve.transposed else "row" ~ r ~ ", k" }});
            let entry{{ r }} = select(E(0), {{ "conj" if solve.conjugated }}(stored{{ r }}), row{{ r }} {{ ">" if solve.lower else "<" }} k);
#endfor
            {{ raise("largest_factor", each("entry{0}", pack)) }}
            if (j + {{ t }}u < {{ items }}u) { wg_panel[member][(k - {{ base }}u) * {{ odd(packs) }}u + at] = {{ pack_from(each("entry{0}", pack), 0, several(pack)) }}; }
        }
#endfor
#endmacro

#macro eliminate(solve, base, k)
        {
#if not solve.unit
            let recip = wg_divisors[member][{{ k }}];
            {{ unroll("x{0}_{1} = conj(divided(conj(x{0}_{1}), recip));" if solve.conjugated else "x{0}_{1} = divided(x{0}_{1}, recip);", width, [k]) }}
#endif
#for i in (range(k + 1, n) if solve.lower else range(k))
#if i % pack == 0 or loop.first
            let pack{{ i // pack }} = wg_panel[member][{{ (k - base) * (packs // 2 * 2 + 1) + i // pack }}];
#endif
            {{ unroll("x{0}_{1} = minus_times(x{0}_{1}, {3}, x{0}_{2});", width, [i], [k], [part("pack" ~ i // pack, i % pack, pack)]) }}
#endfor
        }
#endmacro

#macro solve_in_panels(solve)
#for base in (range(0, n, chunk) if solve.lower else range(0, n, chunk) | reverse)
#set steps = range(base, [base + chunk, n] | min)
        {{ stage_panel(solve, base, steps | length) }}
        workgroupBarrier(); // The panel is published.
#for k in (steps if solve.lower else steps | reverse)
        {{ eliminate(solve, base, k) }}
#endfor
        workgroupBarrier(); // The panel has been used.
#endfor
#endmacro

## Stores the solutions, or NaN after a `failure`, and raises `peak`.
#macro store_columns_of_x(first)
#for w in range(width)
        if (live && {{ first }} + j + {{ w * lanes }}u < SIDES) {
            if (side_shift{{ w }} != shift) { {{ unroll("x{0}_{1} = shifted_entry(x{0}_{1}, shift - side_shift{0});", [w], n) }} }
            {{ raise("peak", each("x{0}_{1}", [w], n)) }}
#for i in range(n)
            put_x(index, member, {{ outer_row(i, swaps_last) }}, column{{ w }}, select(E(nan()), x{{ w }}_{{ i }}, failure == 0u));
#endfor
        }
#endfor
#endmacro

// After a factorisation, the factors are still those of A·2^shift.
fn substitute(group: u32, lane: u32, non_finite: bool, shift: i32) {
    {{ find_member("group") }}
    var failure = select(0u, NON_FINITE_INPUT, non_finite);
#if not identity
    for (var column = j + {{ width }}u * LANES; column < SIDES; column += LANES) {
        for (var i = 0u; i < ORDER; i++) {
            failure = select(failure, NON_FINITE_INPUT, largest_part(get_b(load_index, member, i, column)) >= INFINITE);
        }
    }
#endif
#if fused
    storageBarrier(); // The factors are published.
#endif
    {{ find_own_rows() }}
    var largest_factor = 0u;
    {{ load_pivots() }}
#for s in own_rows if divides
    if (row{{ s }} < ORDER) { wg_divisors[member][row{{ s }}] = recip{{ s }}; }
#endfor
    // This barrier also publishes the swaps and the divisors.
    let largest_pivot = member_max({{ reductions - 1 if fused else 0 }}u, member, largest_factor);
#if pivoted
    {{ find_origins() }}
    {{ unroll("if (row{0} < ORDER) { wg_origins[member][row{0}] = origin{0}; }", own_rows) }}
    workgroupBarrier(); // The origins are published.
#endif

    var peak = 0u;
    for (var first = 0u; first < SIDES; first += {{ width }}u * LANES) {
        {{ load_columns_of_b("first") }}
        {{ unroll("failure = select(failure, NON_FINITE_INPUT, largest{0} >= INFINITE);", width) }}
#for solve in passes
        {{ solve_in_panels(solve) }}
#endfor
        failure = member_max(1u, member, max(failure, select(0u, {{ "OVERFLOWED" if fused else "NON_FINITE_INPUT" }}, largest_factor >= INFINITE)));
        {{ store_columns_of_x("first") }}
    }
    failure = max(failure, member_max(2u, member, u32(peak >= INFINITE)));
    {{ store_status("status_from(failure)") }}
}
