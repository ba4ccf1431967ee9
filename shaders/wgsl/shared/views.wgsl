// What the kernels in blocked/ share. Their sizes and strides are parameters, so one pipeline serves
// every shape. Each operand `x` has the functions get_x and put_x, or raise_x if it holds words.
// Operands that lie in one buffer share its binding.

#include "shared/scalar.wgsl"
#include "shared/status.wgsl"
#from "shared/outer_axes.jinja" import outer_params, outer_steps

const SIZE = {{ size }}u;

struct Params {
    // Each operand's first element, and its strides by member, row and column. They wrap.
    views: array<vec4u, {{ operands | length }}>,
    // A long step is cut into several dispatches. This one begins with that workgroup.
    first_group: u32,
    count: u32,
    zero: u32,
#for name, _, outer_axes in operands if outer_axes
    {{ outer_params(name, outer_axes) }}
#endfor
#for name in numbers
    {{ name }}: u32,
#endfor
}
@group(0) @binding(0) var<uniform> params: Params;

#for element, written in buffers
@group(0) @binding({{ loop.index }})
var<storage, {{ "read_write" if written else "read" }}> buffer{{ loop.index0 }}: array<{{ "atomic<u32>" if written and element == "u32" else element }}>;
#endfor

#if complex
// An entry on its way from or to the buffer of an operand, which may hold conjugates.
fn conj_if_flagged(operand: u32, x: E) -> E {
    return select(x, conj(x), ((params.conjugated >> operand) & 1u) != 0u);
}

#endif
#for name, buffer, outer_axes in operands
#set element, written = buffers[buffer]
#set entry = "buffer" ~ buffer ~ "[" ~ name ~ "_at(index, i, j)]"
#set atomic = written and element == "u32"
#set convert = "conj_if_flagged(" ~ loop.index0 ~ "u, " if "vec2" in element else "("
fn {{ name }}_at(index: u32, i: u32, j: u32) -> u32 {
    let view = params.views[{{ loop.index0 }}];
    return view.x + index * view.y + i * view.z + j * view.w{{ outer_steps(name, outer_axes) }};
}

fn get_{{ name }}(index: u32, i: u32, j: u32) -> {{ element }} {
    return {{ "atomicLoad(&" ~ entry ~ ")" if atomic else convert ~ entry ~ ")" }};
}
#if written

fn put_{{ name }}(index: u32, i: u32, j: u32, value: {{ element }}) {
    {{ "atomicStore(&" ~ entry ~ ", value)" if atomic else entry ~ " = " ~ convert ~ "value)" }};
}
#endif
#if atomic

fn raise_{{ name }}(index: u32, i: u32, j: u32, value: u32) {
    if (value != 0u) { atomicMax(&{{ entry }}, value); }
}
#endif

#endfor
#include "shared/member_state.wgsl"

// The workgroup's number in the whole step, and a lane's.
fn group_of(group: vec3u) -> u32 {
    return params.first_group + group.x;
}

fn item_of(group: vec3u, lane: u32) -> u32 {
    return group_of(group) * SIZE + lane;
}
