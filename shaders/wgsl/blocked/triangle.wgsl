// Forward substitution with a lower triangle of up to ORDER rows, in place (trsm). Reversed views make
// it backward substitution.
//
// It also turns Y = Vᴴ·C into the W of Qᴴ·C = C − V·W, since w_k = conj(τ_k)·(y_k − Σ g_kj·w_j) over j < k,
// with G = Vᴴ·V. There G and Y come in slices, which are summed first.
//
// A lane owns one right-hand side.
//
// Launch: one workgroup for each member and SIZE right-hand sides.

#include "shared/views.wgsl"
#include "shared/range.wgsl"
#from "shared/vectors.jinja" import masked, several

const ORDER = {{ order }}u;

alias Four = {{ several(4) }};
// The part below the diagonal by columns, padded with zeros, and two factors for each row's solution.
var<workgroup> wg_columns: array<array<Four, {{ order // 4 + 1 }}>, ORDER>;
var<workgroup> wg_recip: array<Divisor, ORDER>;

#set slice = "index, slice * params.slice_rows + " if kind == "Reflectors" else "index, "

@compute @workgroup_size(SIZE)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let groups = (params.columns + SIZE - 1u) / SIZE;
    let index = group_of(group) / groups;
    let j = group_of(group) % groups * SIZE + lane;
    let last = params.order - 1u;
    let slices = {{ "params.slices" if kind == "Reflectors" else "1u" }};
    {{ unroll("var x{0} = E(0);", order) }}
    for (var slice = 0u; slice < select(0u, slices, j < params.columns); slice++) {
#for i in range(order)
        x{{ i }} += get_b({{ slice }}min({{ i }}u, last), j);
#endfor
    }

    for (var item = lane; item < ORDER * ORDER / 4u; item += SIZE) {
        let k = item % ORDER;
        let rows = item / ORDER * 4u + vec4(0u, 1u, 2u, 3u);
        var sums = Four();
        for (var slice = 0u; slice < slices; slice++) {
#for r in range(4)
            sums[{{ r }}] += get_a({{ slice }}min(rows[{{ r }}], last), min(k, last));
#endfor
        }
        wg_columns[k][item / ORDER] = {{ masked("sums", "(rows > vec4(k)) & (rows <= vec4(last))") }};
    }
    if (lane < ORDER) {
        let k = min(lane, last);
#if kind == "Reflectors"
        wg_recip[lane] = Divisor(T(1), get_tau(index, 0u, k));
#else
        wg_recip[lane] = {{ "Divisor(T(1), from_real(T(1)))" if kind == "Unit" else "divisor(get_a(index, k, k))" }};
#endif
    }
    workgroupBarrier(); // The triangle is published.

#for k in range(order)
    x{{ k }} = divided(x{{ k }}, wg_recip[{{ k }}]);
    if (j < params.columns && {{ k }}u <= last) { put_b(index, {{ k }}u, j, x{{ k }}); }
#for i in range(k + 1, order)
#if i % 4 == 0 or loop.first
    let four{{ k }}_{{ i // 4 }} = wg_columns[{{ k }}][{{ i // 4 }}];
#endif
    x{{ i }} = minus_times(x{{ i }}, four{{ k }}_{{ i // 4 }}[{{ i % 4 }}], x{{ k }});
#endfor
#endfor
}
