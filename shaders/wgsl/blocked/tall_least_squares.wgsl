// Least squares with tall matrices of few columns: QR of A with B beside it, a test of the rank, and the substitution.
//
// Lanes own rows, as shared/tall.wgsl says. Each gets all of R and of Qᴴ·B, and the first solves. A member that may be
// rank-deficient, or with an `rcond` every member, gets the rank PENDING instead, and leaves R, Qᴴ·B and its states to
// the steps that follow.
//
// Of a matrix with more rows than a workgroup holds, each chunk leaves [R | Qᴴ·B] in a stack, which is the next matrix
// (TSQR). Stacks are scaled already, and the states have the ranges of A and B from a scan.
//
// Launch: MEMBERS × LANES lanes a workgroup.

#include "shared/basis.wgsl"
#include "shared/tall.wgsl"
#from "shared/registers.jinja" import scale
#from "shared/tall.jinja" import declare_heads, find_ranges, find_rows, load_rows, reflect_rows
#set sides = range(n, width)

{{ declare_heads(width) }}

#macro read_ranges()
    let load_index = min(own.index, params.count - 1u);
    {{ unroll("let largest{0} = get_matrix(load_index, 0u, OWN + 2u * {0}u);", n) }}
#for c in sides
    let largest{{ c }} = get_state(load_index, 0u, OWN + {{ 2 * (c - n) }}u);
    let min_key{{ c }} = get_state(load_index, 0u, OWN + {{ 2 * (c - n) + 1 }}u);
#endfor
#endmacro

## Declares u{i}_{c}: R, for the columns shifted by column_shift{c}.
#macro rescale_r()
#for c in range(n)
    let column_shift{{ c }} = {{ "shift_to(CONDENSED, largest_of_a)" if singular else "unit_shift(largest" ~ c ~ ")" }};
#if singular
    {{ unroll("let u{0}_{1} = shifted_entry(r{0}_{1}, column_shift{1} - shift{1});", c + 1, [c]) }}
#else
    let rescale{{ c }} = no_reassociate(power_of_two(column_shift{{ c }} - shift{{ c }}));
    {{ unroll("let u{0}_{1} = r{0}_{1} * rescale{1};", c + 1, [c]) }}
#endif
#endfor
#endmacro

## Declares the diagonal's recip{i}, and whether the member is `pending`, from each row y of R⁻¹.
#macro test_rank()
    let cutoff = from_word(params.cutoff);
    {{ unroll("let recip{0} = reciprocal(u{0}_{0});", n) }}
    var pending = false;
#for i in range(n)
    {
        let y{{ i }} = recip{{ i }};
#for c in range(i + 1, n)
        let y{{ c }} = ({{ each("times(y{0}, u{0}_{1})", range(i, c), [c]) | join(" + ") }}) * -re(recip{{ c }});
#endfor
        var largest = 0u;
        {{ unroll("largest = max(largest, largest_part(y{0}));", range(i, n)) }}
        let column_squares = {{ each("squared(u{0}_{1})", i + 1, [i]) | join(" + ") }};
        let row_squares = {{ each("squared(y{0} * cutoff)", range(i, n)) | join(" + ") }};
        pending |= may_be_deficient(u{{ i }}_{{ i }}, column_squares, row_squares, largest);
    }
#endfor
#endmacro

#macro substitute(c, peak)
#for i in range(n) | reverse
    let y{{ c }}_{{ i }} = no_reassociate_entry(r{{ i }}_{{ c }}{{ each(" - times(u{0}_{1}, y{2}_{1})", [i], range(i + 1, n), [c]) | join }}) * re(recip{{ i }});
    let x{{ c }}_{{ i }} = select(shifted_entry(y{{ c }}_{{ i }}, column_shift{{ i }} - shift{{ c }}), E(nan()), non_finite);
    {{ peak }} = max({{ peak }}, largest_part(x{{ c }}_{{ i }}));
    put_x(index, {{ i }}u, {{ c - n }}u, x{{ c }}_{{ i }});
#endfor
#endmacro

#macro hand_on()
#for c in range(n)
        {{ unroll("put_r(index, {0}u, {1}u, u{0}_{1});", c + 1, [c]) }}
#endfor
        {{ unroll("put_terms(index, {0}u, {1}u - {2}u, r{0}_{1});", n, sides, [n]) }}
#if not stacked
        {{ unroll("put_matrix(index, 0u, OWN + 2u * {0}u, largest{0});", n) }}
#for c in sides
        put_state(index, 0u, OWN + {{ 2 * (c - n) }}u, largest{{ c }});
        put_state(index, 0u, OWN + {{ 2 * (c - n) + 1 }}u, min_key{{ c }});
#endfor
        put_matrix(index, 0u, FAILURE, select(0u, NON_FINITE_INPUT, largest_of_a >= INFINITE));
        put_state(index, 0u, FAILURE, select(0u, NON_FINITE_INPUT, non_finite));
        put_matrix(index, 0u, NULLITY, 0u);
        put_state(index, 0u, PEAK, 0u);
#endif
        put_matrix(index, 0u, {{ "LARGEST, largest_of_a" if singular else "MAY_BE_DEFICIENT, 1u" }});
        put_rank(index, 0u, 0u, PENDING);
#endmacro

@compute @workgroup_size(SIZE)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    {{ find_rows() }}
    {{ load_rows("a", n) }}
    {{ load_rows("b", width - n, n) }}
    {{ read_ranges() if stacked or chunked else find_ranges(width) }}
    var largest_of_a = 0u;
    var largest_of_b = 0u;
#for c in range(width)
    largest_of_{{ "a" if c < n else "b" }} = max(largest_of_{{ "a" if c < n else "b" }}, largest{{ c }});
    let shift{{ c }} = {{ "shift_to(TALL_SCALED, largest" ~ c ~ ")" if c < n else "reflected_shift(largest" ~ c ~ ", min_key" ~ c ~ ")" }};
    {{ scale(each("a{0}_{1}", [c], slots), "power_of_two(shift" ~ c ~ ")") if not stacked }}
#endfor
    let non_finite = max(largest_of_a, largest_of_b) >= INFINITE;

#for k in range(n)
    {{ reflect_rows(k, width, "guard_of(false)") }}
#if chunked
    if (leads) {
        {{ unroll("put_stack(own.index, own.chunk * {0}u + {1}u, {2}u, E(0));", [n], [k], k) }}
        {{ unroll("put_stack(own.index, own.chunk * {0}u + {1}u, {2}u, r{1}_{2});", [n], [k], range(k, width)) }}
    }
#endif
#endfor
#if not chunked
    if (!leads) { return; }
    let index = own.index;
    {{ rescale_r() }}
#if singular
    {{ hand_on() }}
#else
    {{ test_rank() }}
    if (pending & !non_finite) {
        {{ hand_on() }}
        return;
    }
    var peak = 0u;
#for c in sides
    {{ substitute(c, "peak") }}
#endfor
    put_rank(index, 0u, 0u, select({{ n }}i, 0i, non_finite));
    put_status(index, 0u, 0u, status_of(non_finite, peak >= INFINITE, 0i));
#endif
#endif
}
