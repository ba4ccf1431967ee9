// The thin Q of tall matrices of few columns, from their packed factors (org2r). For the SVD it is multiplied by a
// square matrix from the right, and there is no status.
//
// Lanes own rows, as shared/tall.wgsl says.
//
// Launch: MEMBERS × LANES lanes a workgroup.

#include "shared/views.wgsl"
#include "shared/tall.wgsl"
#from "shared/registers.jinja" import raise
#from "shared/tall.jinja" import apply_reflector, find_rows, load_rows, store_rows, unpack_reflectors
#from "shared/vectors.jinja" import odd
#set matrix = each("a{0}_{1}", n, slots)

#if multiplies
var<workgroup> wg_right: array<array<E, {{ odd(n * n) }}>, MEMBERS>;
#endif

@compute @workgroup_size(SIZE)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    {{ find_rows() }}
    let load_index = min(own.index, params.count - 1u);
    {{ load_rows("factors", n) }}
    {{ unroll("let tau{0} = get_tau(load_index, 0u, {0}u);", n) }}
#if multiplies
    for (var at = j; at < {{ n * n }}u; at += LANES) { wg_right[member][at] = get_right(load_index, at / {{ n }}u, at % {{ n }}u); }
#endif
    {{ unpack_reflectors() }}
#if not multiplies
    var largest = 0u;
    {{ raise("largest", matrix + each("tau{0}", n)) }}
#endif

#for k in range(n) | reverse
    {{ apply_reflector(k) }}
#endfor

#if multiplies
#if n == 1
    workgroupBarrier(); // The matrix on the right is published.
#endif
#if in_place and staged
    storageBarrier(); // All rows have been read.
#endif
#call(r) store_rows("q")
#for c in range(n)
        let out{{ c }} = {% for i in range(n) %}{{ " + " if i }}times(a{{ i }}_{{ r }}, wg_right[member][{{ i * n + c }}]){% endfor %};
#endfor
#endcall
#else
    var peak = 0u;
    {{ raise("peak", matrix) }}
    offer_word(lane, 0u, largest);
    offer_word(lane, 1u, peak);
    merge_lanes(lane, 2u, true);
    let non_finite = total_word(member, 0u) >= INFINITE;
    if (leads) { put_status(own.index, 0u, 0u, status_of(non_finite, total_word(member, 1u) >= INFINITE, 0i)); }
#call(r) store_rows("q")
        {{ unroll("let out{0} = select(a{0}_{1}, E(nan()), non_finite);", n, [r]) }}
#endcall
#endif
}
