// Each subgroup operation against its closed form. The last subgroup is partial from size 8 on.

enable subgroups;

const SIZE = 100u;

// A false claim is an index out of bounds.
fn expect(claim: bool) {
    var only: array<u32, 1>;
    only[u32(!claim)] = 0u;
}

@compute @workgroup_size(SIZE)
fn main(
    @builtin(local_invocation_index) lane: u32,
    @builtin(subgroup_invocation_id) id: u32,
    @builtin(subgroup_id) subgroup: u32,
    @builtin(subgroup_size) size: u32,
    @builtin(num_subgroups) subgroups: u32,
) {
    let first = subgroup * size;
    let count = min(size, SIZE - first);
    expect(lane == first + id && subgroups == (SIZE + size - 1u) / size);
    expect(all(subgroupAdd(vec2(1u, id)) == vec2(count, count * (count - 1u) / 2u)));
    expect(subgroupMul(select(1.0, -2.0, id < 3u)) == -8.0);
    expect(subgroupMin(-i32(id)) == 1 - i32(count) && subgroupMax(id) == count - 1u);
    expect(subgroupAnd(id | 128u) == 128u && subgroupOr(id & 3u) == 3u && subgroupXor(id) == 0u);
    expect(subgroupAny(id == 2u) && !subgroupAll(id != 2u) && subgroupAll(true));
    expect(subgroupInclusiveAdd(2u) == 2u * id + 2u && subgroupExclusiveAdd(0.5) == 0.5 * f32(id));
    expect(subgroupInclusiveMul(-1) == -subgroupExclusiveMul(-1));
    expect(subgroupExclusiveMul(-1.0) == select(1.0, -1.0, id % 2u == 1u));
    expect(subgroupBroadcast(lane, 2u) == first + 2u && subgroupBroadcastFirst(lane) == first);
    expect(subgroupShuffle(lane, count - 1u - id) == first + count - 1u - id);
    expect(subgroupShuffleXor(lane, 3u) == (lane ^ 3u));
    expect((subgroupShuffleUp(lane, 1u) == lane - 1u) | (id == 0u));
    expect((subgroupShuffleDown(lane, 2u) == lane + 2u) | (id + 2u >= count));
    expect(quadBroadcast(lane, 1u) == lane / 4u * 4u + 1u);
    expect(all(vec3(quadSwapX(lane), quadSwapY(lane), quadSwapDiagonal(lane)) == (vec3(lane) ^ vec3(1u, 2u, 3u))));
    let ballot = subgroupBallot(id == count - 1u);
    expect(ballot[(count - 1u) / 32u] == 1u << ((count - 1u) % 32u));
    expect(dot(countOneBits(ballot), vec4(1u)) == 1u);
    // Idle lanes take no part.
    if (id % 2u == 1u) {
        expect(subgroupAdd(1u) == count / 2u && subgroupBroadcastFirst(id) == 1u);
        expect(subgroupElect() == (id == 1u));
    }
}
