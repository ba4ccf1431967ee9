// The example program's own kernel: adds a unit shear to each tensor, in a plane that turns with it.

@group(0) @binding(0) var<storage, read_write> tensors: array<mat3x3f>;

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let angle = f32(id.x % 360u) * radians(1.0) - radians(180.0);
    let c = cos(angle);
    let s = sin(angle);
    tensors[id.x] += mat3x3f(0.0, 0.0, c, 0.0, 0.0, s, c, s, 0.0);
}
