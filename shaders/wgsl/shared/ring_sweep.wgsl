// One sweep round the ring. Members that are not `running` stand still.
for (var round = 0u; round < N; round++) {
    var own = vec2<T>();
    if (band) {
        let r = rotation({{ x(0) }}, {{ y(1) }}, {{ x(1) }});
        // A quarter turn undoes the swap but for a sign. It serves at the seam, and lets a
        // member that has converged stand still while its neighbours go on.
        let still = (round + 2u * p == N - 1u) | !running;
        own = select(vec2(r.c, r.s), vec2(T(0), T(1)), still);
        publish(member, p, own);
        let first = select({{ y(1) }} + r.moved, {{ x(0) }}, still);
        {{ y(1) }} = select({{ x(0) }} - r.moved, {{ y(1) }}, still);
        {{ x(0) }} = first;
        {{ x(1) }} = select(r.off, -{{ x(1) }}, still);
    }
    workgroupBarrier(); // The rotations are published, and the last columns were taken.
    if (band) {
        let x0 = {{ x(0) }};
        let x1 = {{ x(1) }};
        {{ x(0) }} = {{ y(1) }};
#for i in range(2, depth, 2)
        let turn{{ i }} = (*pairs)[p + {{ i // 2 }}u];
        let upper{{ i }} = swapped(own, {{ x(i) }}, {{ y(i) }});
        let lower{{ i }} = swapped(own, {{ x(i + 1) }}, {{ y(i + 1) }});
        let left{{ i }} = swapped(turn{{ i }}, upper{{ i }}.x, lower{{ i }}.x);
        let right{{ i }} = swapped(turn{{ i }}, upper{{ i }}.y, lower{{ i }}.y);
        let x{{ i }} = left{{ i }}.x;
        let x{{ i + 1 }} = left{{ i }}.y;
        {{ x(i - 1) }} = right{{ i }}.x;
        {{ x(i) }} = right{{ i }}.y;
#endfor
#for at in range(0, depth, pack)
        wg_columns[{{ at // pack }}][lane] = Pack({% for i in range(at, at + pack) %}x{{ [i, depth - 1] | min }}, {% endfor %});
#endfor
    }
#if vectors
    if (vector) {
#for j in range(0, order, 2)
        let turn{{ j }} = (*pairs)[{{ j // 2 }}];
#for row in range(rows)
        let new{{ row }}_{{ j }} = swapped(turn{{ j }}, {{ v(row, j) }}, {{ v(row, j + 1) }});
#if j > 0
        {{ v(row, j - 1) }} = new{{ row }}_{{ j }}.x;
#endif
        {{ v(row, j) }} = new{{ row }}_{{ j }}.y;
#endfor
#endfor
#for row in range(rows)
        {{ v(row, order - 1) }} = new{{ row }}_0.x;
#endfor
    }
#endif
    workgroupBarrier(); // The columns are published, and the rotations have been read.
    if (band) {
        let next = lane - p + (p + 1u) % PAIRS;
#for i in range(depth - 1)
#if i % pack == 0
        let pack{{ i }} = wg_columns[{{ i // pack }}][next];
#endif
        {{ y(i + 1) }} = pack{{ i - i % pack }}[{{ i % pack }}];
#endfor
        // The entry that enters the band is the mirror image of one across the ring.
#set mirror = order - depth + 1
        let across = lane - p + (p + BLOCKS + 1u) % PAIRS;
        {{ x(depth - 1) }} = wg_columns[{{ mirror // pack }}][across][{{ mirror % pack }}];
    }
}
