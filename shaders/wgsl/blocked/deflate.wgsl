// Deflates the poles whose z is negligible, or can be rotated into that of the next at a negligible cost (laed2), and
// gathers the others. It also reports a leaf that has not converged.
//
// It goes up the poles with one vector held. At each, a rotation of that and the pole's own finishes c·held − s·own, and
// holds s·held + c·own.
//
// A lane owns one block.

#include "shared/secular.wgsl"

const TOLERANCE = T(4 * ROUND_OFF);
// A pole that is far from every root.
const FAR = T(64);

@compute @workgroup_size(SIZE)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let index = item_of(group, lane);
    if (index >= params.count) { return; }
    let member = index / params.blocks;
    raise_state(member, 0u, FAILURE, select(0u, failed_at(0u), (get_converged(index, 0u, 0u) | get_converged(index, 0u, 1u)) != 0i));
    let length = sqrt(T(2) * abs(get_cut(index, 0u, 0u) * power_of_two(shift_to(0i, get_range(member, 0u, LARGEST)))));
    // Its pole and its z.
    var held = vec2<T>(0);
    var roots = 0u;
    var deflated = params.order;
    for (var top = 0u; top < params.order; top += 4u) {
        {{ unroll("let own{0} = vec2(get_table(index, SORTED, top + {0}u), get_table(index, Z, top + {0}u));", 4) }}
#for t in range(4)
        {
            let own = own{{ t }};
            let is_held = held.y != T(0);
            var rotation = vec2(T(0), T(1));
            var value = own.x;
            var deflates = abs(own.y) * length <= TOLERANCE;
            var slot = params.order;
            if (!deflates) {
                let joined = sqrt(own.y * own.y + held.y * held.y);
                let gap = own.x - held.x;
                rotation = vec2(own.y, held.y) / joined;
                deflates = is_held & (abs(gap * rotation.x * rotation.y) <= TOLERANCE);
                if (deflates) {
                    let step = gap * rotation.y * rotation.y;
                    value = held.x + step;
                    held = vec2(clamp(own.x - step, held.x, own.x), joined);
                } else {
                    if (is_held) {
                        put_table(index, POLE, roots, held.x);
                        put_table(index, WEIGHT, roots, held.y);
                        slot = roots;
                        roots++;
                    }
                    rotation = vec2(T(1), T(0));
                    held = own;
                }
            }
            if (deflates) {
                deflated--;
                slot = deflated;
                put_table(index, VALUE, slot, value);
            }
            put_table(index, COSINE, top + {{ t }}u, rotation.x);
            put_table(index, SINE, top + {{ t }}u, rotation.y);
            put_places(index, SLOT, top + {{ t }}u, i32(slot));
        }
#endfor
    }
    // Whatever is still held is the last pole, and the kernels that follow read four at a time.
    for (var slot = roots; slot < (deflated + 3u) / 4u * 4u; slot++) {
        put_table(index, POLE, slot, select(FAR, held.x, slot < deflated));
        put_table(index, WEIGHT, slot, select(T(0), held.y, slot < deflated));
    }
    put_places(index, ROOTS, 0u, i32(deflated));
}
