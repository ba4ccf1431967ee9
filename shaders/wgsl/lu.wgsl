// LU with partial pivoting (getrf), or with a solve (gesv) or the determinant after it.
//
// LANES lanes share a matrix. Lane j owns the columns j, j + LANES, …, each in a slot of registers,
// so the search for a pivot needs no reduction. At step k the owner of column k broadcasts it and the
// pivot's place, every lane swaps and updates its own columns, and row k is written out.
//
// As in qr_factor, an update moves each column up by one register, so that the steps of a phase can
// share one loop body.
//
// Launch: MEMBERS × LANES lanes a workgroup.

#include "shared/dense.wgsl"
#include "shared/range.wgsl"
#from "shared/dense.jinja" import for_steps, prologue
#from "shared/lu.jinja" import find_lu_shift, finish_lu
#from "shared/registers.jinja" import first_largest, load_columns, load_packs
#from "shared/vectors.jinja" import odd, pack_from, several
#set input, matrix, steps = "factors" if in_place else "a", each("a{0}_{1}", slots, m), [m, n] | min

const M = {{ m }}u;
const N = {{ n }}u;
const LANES = {{ lanes }}u;

#if lanes > 1
struct Pivot {
    recip: E,
    place: u32,
}

// The pivot column after its swap, divided by the pivot or by a real one's size; and the pivot's reciprocal
// and place. Both are by the parity of their step.
alias Pack = {{ several(pack) }};
var<workgroup> wg_column: array<array<Pack, {{ odd((m + pack - 1) // pack) }}>, 2u * MEMBERS>;
var<workgroup> wg_pivot: array<Pivot, 2u * MEMBERS>;

fn prescale_column(broadcast_buffer: u32, packs: u32, prescale: T) {
    for (var pack = 0u; pack < no_unroll(packs); pack++) { wg_column[broadcast_buffer][pack] *= prescale; }
}
#endif
#if lanes > 1 and not complex

fn largest_in(sizes: Pack) -> T {
    return {{ "max(max(sizes.x, sizes.y), max(sizes.z, sizes.w))" if pack == 4 else "max(sizes.x, sizes.y)" }};
}

// `first` is the column's first entry, which takes the pivot's place.
fn publish_pivot(broadcast_buffer: u32, pack: u32, recip: T, first: T) {
    let entries = wg_column[broadcast_buffer][pack];
    {{ unroll("let entry{0} = entries[{0}];", pack) }}
    {{ first_largest(each("entry{0}", pack)) }}
    wg_column[broadcast_buffer][pack][at0] = first * recip;
    wg_pivot[broadcast_buffer] = Pivot(select(recip, -recip, best0 < T(0)), pack * {{ pack }}u + at0);
}
#endif
#include "shared/lu_sequel.wgsl"

## Scales each column, and declares its pivot{c}, that pivot's place{c}, and the scale{c} that makes its next
## entry an output: one of U until its own step, then one of L. A loop stops reassociation by itself.
#macro scale_columns(shift, nan_if_non_finite)
#for c in range(slots)
#for x in each("a{0}_{1}", [c], m)
    {{ x }} = {{ "no_reassociate_entry" if phases[0][1] == 1 }}({{ x }} * power_of_two({{ shift }}));
#endfor
    var scale{{ c }} = from_real(power_of_two({{ "0i" if passes or determinant else "-" ~ shift }})) + {{ nan_if_non_finite }};
    var pivot{{ c }} = E(0);
    var place{{ c }} = 0u;
#endfor
#endmacro

## Declares at0, the place of the largest candidate, and its reciprocal as the product of `prescale` and `recip`.
#macro search(candidates)
        {{ first_largest(candidates) }}
        let prescale = prescale_of(best0);
        let recip = reciprocal(best0 * prescale);
#endmacro

## Declares the `place` of the pivot in a column, and its `recip`. Its owner broadcasts those and the multipliers.
#macro broadcast_pivot(column, is_owner)
#set packs = (column | length + pack - 1) // pack
#if lanes == 1
        {{ search(column) }}
        let place = at0;
#else
        let broadcast_buffer = (k & 1u) * MEMBERS + member;
        if ({{ is_owner }}) {
#if complex
            {{ search(column) }}
#for x in column
            wg_column[broadcast_buffer][{{ loop.index0 }}] = times(recip, {{ x }});
#endfor
            wg_column[broadcast_buffer][at0] = times(recip, {{ column[0] }});
            wg_pivot[broadcast_buffer] = Pivot(recip, at0);
#else
            // The search finds the pivot's pack in registers, and then the pivot in that pack.
#for at in range(packs)
            let pack{{ at }} = {{ pack_from(column, at * pack) }};
            let size{{ at }} = largest_in(abs(pack{{ at }}));
#endfor
            {{ search(each("size{0}", packs)) }}
            {{ unroll("wg_column[broadcast_buffer][{0}] = pack{0} * recip;", packs) }}
            publish_pivot(broadcast_buffer, at0, recip, {{ column[0] }});
#endif
            if (prescale != T(1)) { prescale_column(broadcast_buffer, {{ packs }}u, prescale); }
        }
        workgroupBarrier(); // Column k is published, and step k − 1 has read the other buffer.
        let recip = wg_pivot[broadcast_buffer].recip;
        let place = wg_pivot[broadcast_buffer].place;
#endif
#endmacro

## Declares head{c}, the entry in row `place`, and puts the first row there. Registers have no addresses, so a
## branch narrows the swap to a few and selects do the rest.
#macro swap_rows(active, rows, place)
        {{ unroll("var head{0} = a{0}_0;", active) }}
        switch ({{ place }} / {{ per_branch }}u) {
#for top in range(0, rows, per_branch)
            {{ "default" if loop.first else "case " ~ loop.index0 ~ "u" }}: {
#for i in range([top, 1] | max, [top + per_branch, rows] | min)
#for c in active
                head{{ c }} = select(head{{ c }}, a{{ c }}_{{ i }}, {{ place }} == {{ i }}u);
                a{{ c }}_{{ i }} = select(a{{ c }}_{{ i }}, a{{ c }}_0, {{ place }} == {{ i }}u);
#endfor
#endfor
            }
#endfor
        }
#endmacro

## Declares l1, l2, …: the column in slot p, divided by its pivot.
#macro load_multipliers(p, rows)
#if lanes > 1
        {{ load_packs("l", "wg_column[broadcast_buffer]", rows) }}
#else
#for i in range(1, rows)
        a{{ p }}_{{ i }} = no_reassociate_entry(a{{ p }}_{{ i }} * prescale);
        let l{{ i }} = no_reassociate_entry(times(recip, a{{ p }}_{{ i }}));
#endfor
#endif
#endmacro

## Stores the heads as row k, and raises `peak`.
#macro store_row(active)
        if ({{ "live" if lanes > 1 else "true" }}) {
#for c in active
            let entry{{ c }} = times(head{{ c }}, scale{{ c }});
            peak = peak_with(peak, entry{{ c }});
            if (column{{ c }} < N) { put_factors(index, member, k, column{{ c }}, entry{{ c }}); }
#endfor
        }
#endmacro

## Subtracts head·l from each column after k, and moves all up. Column k, in slot p, records its pivot.
#macro update_columns(active, p, rows)
#for c in active
        {
#if c == p
            scale{{ c }} = select(scale{{ c }}, recip + nan_if_non_finite, is_pivot);
            pivot{{ c }} = select(pivot{{ c }}, head{{ c }}, is_pivot);
            place{{ c }} = select(place{{ c }}, select(min(k + place, {{ m - 1 }}u), k, non_finite), is_pivot);
#endif
            let signed_head = {% if lanes > 1 and not complex %}select(head{{ c }}, -head{{ c }}, recip < T(0)){% else %}head{{ c }}{% endif %};
            let step = {% if c == p %}select(E(0), signed_head, column{{ c }} > k){% else %}signed_head{% endif %};
#for i in range(1, rows)
            a{{ c }}_{{ i - 1 }} = {% if c > p or c == p and lanes > 1 %}minus_times(a{{ c }}_{{ i }}, step, l{{ i }}){% else %}a{{ c }}_{{ i }}{% endif %};
#endfor
            a{{ c }}_{{ rows - 1 }} = E(0);
        }
#endfor
#endmacro

## Stores the rows of L that a tall matrix has left in slot c, and applies the prescale of a huge pivot to its column.
#macro finish_column(c)
#if m > steps
    if (owned{{ c }}) {
#for i in range(steps, m)
        let entry{{ i }} = times(a{{ c }}_{{ i - steps }}, scale{{ c }});
        peak = peak_with(peak, entry{{ i }});
        put_factors(index, member, {{ i }}u, column{{ c }}, entry{{ i }});
#endfor
    }
#endif
#if lanes > 1 and not determinant
    if (owned{{ c }} && prescale_of(pivot{{ c }}) != T(1)) {
        for (var i = column{{ c }} + 1u; i < M; i++) {
            put_factors(index, member, i, column{{ c }}, get_factors(index, member, i, column{{ c }}) * prescale_of(pivot{{ c }}));
        }
    }
#endif
#endmacro

@compute @workgroup_size(SIZE)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    {{ prologue(input, substitutes=passes) }}
    {{ load_columns(input, m, n, lanes) }}
    {{ find_lu_shift(matrix) }}
    {{ scale_columns("shift", "nan_if_non_finite") }}
    // An overflow reaches an output as an infinity before it can turn into NaN.
    var peak = T(0);

#for first, end in phases
#set p, rows, active = first // lanes, m - first, range(first // lanes if determinant else 0, slots)
#call for_steps("k", first, end)
        let is_pivot = column{{ p }} == k;
        {{ broadcast_pivot(each("a{0}_{1}", [p], rows), "is_pivot") }}
        {{ swap_rows(active, rows, "place") }}
        {{ load_multipliers(p, rows) }}
        {{ store_row(active) if not determinant }}
        {{ update_columns(active, p, rows) }}
#endcall
#endfor

#for c in range(slots)
    {{ finish_column(c) }}
#endfor
    {{ finish_lu("magnitude(peak)") }}
}
