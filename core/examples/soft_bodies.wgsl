// One step of shape matching (Müller and others, 2005), with a lane for each cube. `rotation3` comes from manymat.

struct Body {
    positions: array<vec3f, 8>,
    velocities: array<vec3f, 8>,
}

@group(0) @binding(0) var<storage, read_write> bodies: array<Body>;

override STEP: f32;
override STIFFNESS: f32;

// A corner of the cube at rest, from its centre.
fn corner(i: u32) -> vec3f {
    return vec3f(vec3(i & 1u, i >> 1u & 1u, i >> 2u)) - 0.5;
}

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let body = &bodies[id.x];
    var moved = array<vec3f, 8>();
    var centre = vec3f(0);
    var deformation = mat3x3f();
    for (var i = 0u; i < 8u; i++) {
        moved[i] = (*body).positions[i] + STEP * ((*body).velocities[i] - vec3(0, 9.81 * STEP, 0));
        centre += moved[i] / 8;
        deformation += mat3x3(moved[i] * corner(i).x, moved[i] * corner(i).y, moved[i] * corner(i).z);
    }

    // It is a rotation even for a cube that has been pressed flat or turned inside out.
    let rotation = rotation3(deformation).u;
    for (var i = 0u; i < 8u; i++) {
        var position = mix(moved[i], centre + rotation * corner(i), STIFFNESS);
        position.y = max(position.y, 0);
        (*body).velocities[i] = (position - (*body).positions[i]) / STEP;
        (*body).positions[i] = position;
    }
}
