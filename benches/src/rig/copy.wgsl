// The yardstick: a plain copy. A workgroup moves 16 KiB, in coalesced accesses of 16 bytes.

@group(0) @binding(0) var<storage, read> source: array<vec4u>;
@group(0) @binding(1) var<storage, read_write> copy: array<vec4u>;

@compute @workgroup_size(256)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let at = group.x * 1024u + lane;
    let values = array(source[at], source[at + 256u], source[at + 512u], source[at + 768u]);
    copy[at] = values[0];
    copy[at + 256u] = values[1];
    copy[at + 512u] = values[2];
    copy[at + 768u] = values[3];
}
