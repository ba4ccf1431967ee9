// What every dense routine does to matrices without entries: it writes zeros as their reports.
//
// A lane owns one member.

#include "shared/dense.wgsl"

@compute @workgroup_size(SIZE)
fn main(@builtin(global_invocation_id) id: vec3u) {
    if (id.x >= params.count) { return; }
#for x in operands
    put_{{ x.name }}(id.x, 0u, 0u, 0u, {{ x.scalar }}(0));
#endfor
}
