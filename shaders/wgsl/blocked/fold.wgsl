// Folds the moduli in each column of a tile into one, and then those: a step of a norm. The result is NaN if an entry
// of the matrix is not finite, and infinite if it has overflowed.
//
// A lane owns one tile.

#include "shared/views.wgsl"
#include "shared/range.wgsl"

// √(x² + y²)
fn hypotenuse(x: T, y: T) -> T {
    let shift = shift_to(0i, max(magnitude(x), magnitude(y)));
    let unit = vec2(no_reassociate(x * power_of_two(shift)), no_reassociate(y * power_of_two(shift)));
    return no_reassociate(sqrt(dot(unit, unit))) * power_of_two(-shift);
}

## `Length` sums the squares at the `scale` of the tile's largest entry.
{% macro term(how, x) %}{{ "no_reassociate(" ~ x ~ " * scale) * no_reassociate(" ~ x ~ " * scale)" if how == "Length" else x }}{% endmacro %}
{% macro fold(how, all, x, is_first) -%}
{{ all }} = {% if how in ["Largest", "Least"] %}select({{ "max" if how == "Largest" else "min" }}({{ all }}, {{ x }}), {{ x }}, {{ is_first }}){% else %}{{ all }} + {{ x }}{% endif %};
{%- endmacro %}

@compute @workgroup_size(SIZE)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let item = item_of(group, lane);
    let side = vec2(params.tile_rows, params.tile_columns);
    let tiles = (vec2(params.rows, params.columns) + side - 1u) / side;
    let index = item / (tiles.x * tiles.y);
    if (index >= params.count) { return; }
    let tile = vec2(item / tiles.y % tiles.x, item % tiles.y);
    let first = tile * side;
    let end = min(first + side, vec2(params.rows, params.columns));

    var largest = 0u;
    var non_finite = false;
    for (var i = first.x; i < end.x; i++) {
        for (var j = first.y; j < end.y; j++) {
            let x = get_a(index, i, j);
            largest = max(largest, largest_part(x));
            non_finite |= is_nan(re(x)) || (params.reads_input != 0u && largest >= INFINITE);
        }
    }
    let shift = shift_to(0i, largest);
    let scale = power_of_two(shift);
    var total = T(0);
    for (var j = first.y; j < end.y; j++) {
        var column = T(0);
        for (var i = first.x; i < end.x; i++) {
            let x = get_a(index, i, j);
            let size = {{ "hypotenuse(x.x, x.y)" if complex else "abs(x)" }};
            {{ fold(down, "column", term(down, "size"), "i == first.x") }}
        }
        {{ fold(across, "total", "column", "j == first.y") }}
    }
#if down == "Length"
    total = select(no_reassociate(sqrt(total)) * power_of_two(-shift), infinity(), largest >= INFINITE);
#endif
    put_folded(index, tile.x, tile.y, select(total, nan(), non_finite));
#if reports
    put_status(index, 0u, 0u, status_of(non_finite, magnitude(total) >= INFINITE, 0i));
#endif
}
