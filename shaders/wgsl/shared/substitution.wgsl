// Solves with triangular factors, by one pass of substitution for each, and writes X and the status.
//
// Lane j owns the rows j, j + LANES, … of up to four right-hand sides at a time. It takes its
// coefficients a chunk at a time. At step k the owner of row k broadcasts its solution, and the
// others subtract their multiples of it. Many right-hand sides take shared/substitution_by_columns.wgsl instead.

#from "shared/dense.jinja" import find_member, flush_outputs, store_status
#from "shared/vectors.jinja" import odd, part, several
#set own_rows, chunks = range((n + lanes - 1) // lanes), (n + chunk - 1) // chunk
#set divides = passes | rejectattr("unit") | list

const ORDER = {{ n }}u;
const LAST_ROW = {{ n - 1 }}u;
const SIDES = {{ columns }}u;
alias Solution = {{ several(width) }};

#if lanes > 1 and not by_columns
// Row k's solution, by the parity of k.
var<workgroup> wg_solved: array<Solution, 2u * MEMBERS>;
#if not identity
// The largest magnitude in each right-hand side.
var<workgroup> wg_sides: array<array<atomic<u32>, {{ columns }}>, MEMBERS>;
#endif
#elif lanes == 1 and fused
var<private> own_factors: array<E, {{ n * n }}>;

fn get_factors(index: u32, member: u32, i: u32, j: u32) -> E {
    return own_factors[i * ORDER + j];
}

fn put_factors(index: u32, member: u32, i: u32, j: u32, value: E) {
    own_factors[i * ORDER + j] = value;
}
#endif
#if pivoted
var<workgroup> wg_pivots: array<array<u32, {{ odd(n) }}>, MEMBERS>;
#endif

fn factor_entry(index: u32, member: u32, i: u32, j: u32) -> E {
    return {{ "factors_entry(index, i, j)" if factors_in_packs else "get_factors(index, member, i, j)" }};
}

// Every lane calls this, and then passes a barrier.
fn prepare_substitution(group: u32, lane: u32) {
#if not identity and lanes == 1
    fetch_b(group, lane);
#elif not identity and not by_columns
    for (var column = lane % LANES; column < SIDES; column += LANES) {
        atomicStore(&wg_sides[lane / LANES][column], 0u);
    }
#endif
}

#if not identity and not by_columns
// The largest magnitude among a lane's own rows of one right-hand side.
fn side_largest(index: u32, lane: u32, column: u32) -> u32 {
    var largest = 0u;
#for s in own_rows
    largest = max(largest, largest_part(get_b(index, lane / LANES, min(lane % LANES + {{ s * lanes }}u, LAST_ROW), column)));
#endfor
    return largest;
}

#endif
## Raises `min_key` by an `entry` of each row i. A loop cannot reach the registers of a member with one lane.
#macro find_min_key(entry)
#if lanes == 1
    {{ unroll("{ const i = {0}u; min_key = max(min_key, min_key_of({1})); }", n, [entry]) }}
#else
    for (var i = 0u; i < no_unroll(ORDER); i++) { min_key = max(min_key, min_key_of({{ entry }})); }
#endif
#endmacro

// The shift for a right-hand side. Only data near an end of the range needs its smallest entries found.
fn shift_of_side(index: u32, member: u32, column: u32, largest: u32, largest_pivot: u32, matrix: i32) -> i32 {
    const POWER = {{ divides | length }}i;
    if (!is_extreme_side(largest, largest_pivot, POWER)) { return max(matrix, 0i); }
    var min_key = 0u;
#if not identity
    {{ find_min_key("get_b(index, member, i, column)") }}
#endif
    let side = vec2(largest, min_key);
    min_key = 0u;
#if divides
    {{ find_min_key("factor_entry(index, member, i, i)") }}
#endif
    return side_shift(side, vec2(largest_pivot, min_key), POWER, matrix);
}

## Declares the lane's row{s}, and i{s}, which is within the matrix.
#macro find_own_rows()
#for s in own_rows
    let row{{ s }} = j + {{ s * lanes }}u;
    // A lane with no row repeats the last one's work.
    let i{{ s }} = min(row{{ s }}, LAST_ROW);
#endfor
#endmacro

## Declares row{s}_{t}, or column{s}_{t} for the transposed factors: the coefficients of row i{s} from `base` on.
#macro load_chunk(transposed, base)
#for s in own_rows
#for t in range(chunk)
#set k = "min(" ~ base ~ " + " ~ t ~ "u, LAST_ROW)"
#if transposed
    let column{{ s }}_{{ t }} = factor_entry(load_index, member, {{ k }}, i{{ s }});
#elif not factors_in_packs
    let row{{ s }}_{{ t }} = factor_entry(load_index, member, i{{ s }}, {{ k }});
#else
#if t % pack == 0
    let pack{{ s }}_{{ t // pack }} = get_factors(load_index, 0u, i{{ s }}, {{ k }} / {{ pack }}u);
#endif
    let row{{ s }}_{{ t }} = pack{{ s }}_{{ t // pack }}[{{ t % pack }}];
#endif
#endfor
#endfor
#endmacro

## Declares each row's divisor recip{s}, and publishes its swap. Raises `largest_factor` and `failure`.
#macro load_pivots()
#for s in own_rows
#if divides
    let diagonal{{ s }} = factor_entry(load_index, member, i{{ s }}, i{{ s }});
    let recip{{ s }} = divisor(diagonal{{ s }});
    largest_factor = max(largest_factor, largest_part(diagonal{{ s }}));
    failure = max(failure, select(0u, failed_at(i{{ s }}), is_zero(diagonal{{ s }})));
#endif
#if pivoted and not fused
    let pivot{{ s }} = min(u32(get_pivots(load_index, member, 0u, i{{ s }})), LAST_ROW);
    if (row{{ s }} < ORDER) { wg_pivots[member][row{{ s }}] = pivot{{ s }}; }
#endif
#endfor
#endmacro

## Declares origin{s}, the row that the swaps bring to row i{s}.
#macro find_origins()
    {{ unroll("var origin{0} = i{0};", own_rows) }}
#if pivoted
    for (var k = LAST_ROW; k < ORDER; k--) {
        let pivot = wg_pivots[member][k];
        {{ unroll("origin{0} = select(select(origin{0}, k, origin{0} == pivot), pivot, origin{0} == k);", own_rows) }}
    }
#endif
#endmacro

## Declares x{s}: the lane's rows of the right-hand sides from `first` on, each scaled by its side_shift{w}.
#macro load_sides(first)
#for w in range(width)
        let column{{ w }} = min({{ first }} + {{ w }}u, {{ columns - 1 }}u);
#if identity
        let largest{{ w }} = magnitude(T(1));
#elif lanes == 1
        let largest{{ w }} = side_largest(load_index, lane, column{{ w }});
#else
        let largest{{ w }} = atomicLoad(&wg_sides[member][column{{ w }}]);
#endif
        let side_shift{{ w }} = shift_of_side(load_index, member, column{{ w }}, largest{{ w }}, largest_pivot, shift);
#endfor
#set entry = "from_real(T({0} == column{1}))" if identity else "get_b(load_index, member, {0}, column{1})"
#for s in own_rows
        var x{{ s }} = Solution({{ each("shifted_entry(" ~ entry ~ ", side_shift{1})", [("i" if swaps_last else "origin") ~ s], width) | join(", ") }});
#endfor
#endmacro

## The solution of a lane's row, once the rows before it have been subtracted.
{% macro solved(solve, s) -%}
{% set quotient = "{0}" if solve.unit else "conj(divided(conj({0}), recip{1}))" if solve.conjugated else "divided({0}, recip{1})" -%}
Solution({{ each(quotient, each(part("x" ~ s, "{0}", width), width), [s]) | join(", ") }})
{%- endmacro %}

## Declares `solved`, the solution of row k, which is row t of its chunk.
#macro broadcast_solution(solve, t)
#if lanes == 1
                let solved = {{ solved(solve, t) }};
#else
#for s in own_rows if chunks > 1 or s == t // lanes
                if (row{{ s }} == k) { wg_solved[(k & 1u) * MEMBERS + member] = {{ solved(solve, s) }}; }
#endfor
                workgroupBarrier(); // Row k is published, and the step before has read the other buffer.
                let solved = wg_solved[(k & 1u) * MEMBERS + member];
#endif
#endmacro

## Subtracts its multiples from the rows that are still to be solved, and raises `largest_factor`.
#macro update_rows(solve, t)
#set pieces = width if complex else 1
#for s in own_rows if chunks > 1 or ((s + 1) * lanes > t + 1 if solve.lower else s * lanes < t)
                let coefficient{{ s }} = select(E(0), {{ "conj" if solve.conjugated }}({{ "column" if solve.transposed else "row" }}{{ s }}_{{ t }}), i{{ s }} {{ ">" if solve.lower else "<" }} k);
                largest_factor = max(largest_factor, largest_part(coefficient{{ s }}));
#for w in range(pieces)
                {{ part("x" ~ s, w, pieces) }} = minus_times({{ part("x" ~ s, w, pieces) }}, coefficient{{ s }}, {{ part("solved", w, pieces) }});
#endfor
#endfor
#endmacro

## Forward or backward substitution with one triangle. Its last row updates no other, and takes no step.
#macro solve_triangle(solve)
        for (var chunk = 0u; chunk < {{ chunks }}u; chunk++) {
            let base = {{ "0u" if chunks == 1 else "chunk" if solve.lower else "(" ~ (chunks - 1) ~ "u - chunk)" }} * {{ chunk }}u;
            {{ load_chunk(solve.transposed, "base") if chunks > 1 }}
#for t in (range(chunk) if solve.lower else range(chunk) | reverse)
#set steps = range(t, n - 1, chunk) if solve.lower else range(t or chunk, n, chunk)
#if steps
            if ({{ "true" if steps | length == chunks else "base + " ~ t ~ "u - " ~ (0 if solve.lower else 1) ~ "u < LAST_ROW" }}) {
                let k = base + {{ t }}u;
                {{ broadcast_solution(solve, t) }}
                {{ update_rows(solve, t) }}
            }
#endif
#endfor
        }
#for s in own_rows if not solve.unit
        x{{ s }} = {{ solved(solve, s) }};
#endfor
#endmacro

## Stores the solutions from `first` on, or NaN after a `failure`, and raises `peak`.
#macro store_solutions(first)
#for s in own_rows
#for w in range(width)
        if ({{ "live" if lanes > 1 else "true" }} && row{{ s }} < ORDER && {{ first }} + {{ w }}u < SIDES) {
            let entry = select(E(nan()), shifted_entry({{ part("x" ~ s, w, width) }}, shift - side_shift{{ w }}), failure == 0u);
            peak = max(peak, largest_part(entry));
            put_x(index, member, {{ "origin" if swaps_last else "i" }}{{ s }}, column{{ w }}, entry);
        }
#endfor
#endfor
#endmacro

#if by_columns
#include "shared/substitution_by_columns.wgsl"
#else
// After a factorisation, the factors are still those of A·2^shift.
fn substitute(group: u32, lane: u32, non_finite: bool, shift: i32) {
    {{ find_member("group") }}
    var failure = select(0u, NON_FINITE_INPUT, non_finite);
#if not identity
    for (var column = 0u; column < SIDES; column++) {
        let largest = side_largest(load_index, lane, column);
        failure = select(failure, NON_FINITE_INPUT, largest >= INFINITE);
#if lanes > 1
        atomicMax(&wg_sides[member][column], largest);
#endif
    }
#endif
#if fused and lanes > 1
    storageBarrier(); // The factors are published.
#endif

    {{ find_own_rows() }}
## A row that is one chunk is loaded once for all passes and right-hand sides.
#for transposed in passes | map(attribute="transposed") | unique if chunks == 1
    {{ load_chunk(transposed, "0u") }}
#endfor
    var largest_factor = 0u;
    {{ load_pivots() }}
    // This barrier also publishes the swaps and the sizes of the right-hand sides.
    let largest_pivot = member_max({{ reductions - 1 if fused else 0 }}u, member, largest_factor);
    {{ find_origins() }}

    var peak = 0u;
    for (var first = 0u; first < SIDES; first += {{ width }}u) {
        {{ load_sides("first") }}
#for solve in passes
        {{ solve_triangle(solve) }}
#endfor
        failure = member_max(1u, member, max(failure, select(0u, {{ "OVERFLOWED" if fused else "NON_FINITE_INPUT" }}, largest_factor >= INFINITE)));
        {{ store_solutions("first") }}
    }
    failure = max(failure, member_max(2u, member, u32(peak >= INFINITE)));
    {{ store_status("status_from(failure)") }}
    {{ flush_outputs("group") }}
}
#endif
