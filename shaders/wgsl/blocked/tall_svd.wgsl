// The SVD of tall matrices of very few columns: QR, the SVD of R by one-sided Jacobi, and the product of Q and its U.
//
// Lanes own rows, as shared/tall.wgsl says. Each gets all of R, and finds its SVD for itself.
//
// Launch: MEMBERS × LANES lanes a workgroup.

#include "shared/views.wgsl"
#include "shared/range.wgsl"
#include "shared/rotation.wgsl"
#include "shared/tall.wgsl"
#from "shared/one_sided.jinja" import form_u, orthogonalise
#from "shared/tall.jinja" import apply_reflector, declare_heads, find_rows, load_rows, reflect_rows, scale_columns, store_rows, unpack_reflectors

{{ declare_heads(n) }}

alias Square = array<E, {{ n * n }}>;

// Stores all but U, which it gives by columns. R is by columns too, and that of A·2^`carried`.
fn decompose(r: Square, carried: i32, non_finite: bool, index: u32, leads: bool) -> Square {
    var largest = 0u;
    {{ unroll("var w{0}_{1} = r[{0} * {2} + {1}]; largest = max(largest, largest_part(w{0}_{1}));", n, n, [n]) }}
    {{ orthogonalise() }}
    let nan_if_non_finite = select(T(1), nan(), non_finite);
    if (leads) {
        {{ unroll("let value{0} = shifted(length{0}, -shift - carried) * nan_if_non_finite; put_values(index, 0u, {0}u, value{0});", n) }}
        {{ unroll("put_vh(index, {0}u, {1}u, conj(v{0}_{1}) * nan_if_non_finite);", n, n) if vectors }}
        put_status(index, 0u, 0u, status_of(non_finite, magnitude(value0) >= INFINITE, i32(!converged)));
    }
#if vectors
    {{ form_u() }}
    return Square({{ each("u{0}_{1} * nan_if_non_finite", n, n) | join(", ") }});
#else
    return r;
#endif
}

@compute @workgroup_size(SIZE)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    {{ find_rows() }}
    {{ load_rows("a", n) }}
    {{ scale_columns() }}
#for k in range(n)
    {{ reflect_rows(k, n, "guard_of(false)") }}
    let tau{{ k }} = h{{ k }}.tau;
#endfor
    let carried = shift_to(TALL_SCALED, largest);
    let r = Square({% for c in range(n) %}{{ each("shifted_entry(r{0}_{1}, carried - shift{1}), ", c + 1, [c]) | join }}{{ "E(0), " * (n - 1 - c) }}{% endfor %});
    let left = decompose(r, carried, non_finite, own.index, leads);
#if vectors
    {{ unpack_reflectors() }}
#for k in range(n) | reverse
    {{ apply_reflector(k) }}
#endfor
#call(slot) store_rows("u")
#for c in range(n)
        let out{{ c }} = {% for i in range(n) %}{{ " + " if i }}times(a{{ i }}_{{ slot }}, left[{{ c * n + i }}]){% endfor %};
#endfor
#endcall
#endif
}
