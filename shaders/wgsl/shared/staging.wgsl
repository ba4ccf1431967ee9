// Moves the workgroup's members of {{ x.name }} between its buffer and its tile, with coalesced accesses.
// Entries are counted row by row through the members. The last workgroup may have fewer members,
// and takes a plain loop.

#set len = x.rows * x.cols
#set total = members * len
fn {{ x.name }}_entry(first: u32, e: u32) -> u32 {
#if x.packed
    return {{ x.name }}_at(first, 0u, 0u) + e;
#else
    return {{ x.name }}_at(first + e / {{ len }}u, e % {{ len }}u / {{ x.cols }}u, e % {{ x.cols }}u);
#endif
}

fn {{ x.name }}_slot(e: u32) -> u32 {
    return {{ x.tile }}u + e + e / {{ len }}u * {{ x.pitch - len }}u;
}

## The slot of entry `at` + lane, written so that the turns share their divisions.
{% macro slot(at) %}{{ x.name }}_slot(lane + {{ at % len }}u) + {{ at // len * x.pitch }}u{% endmacro %}
{% macro guard(at) %}{% if at + size > total %}if (lane < {{ total - at }}u) {% endif %}{% endmacro %}
#if x.read
fn fetch_{{ x.name }}(group: u32, lane: u32) {
    let first = group * MEMBERS;
    if (params.count - first >= MEMBERS) {
#for at in range(0, total, size)
        var value{{ at }}: T;
        {{ guard(at) }}{ value{{ at }} = {{ x.name }}[{{ x.name }}_entry(first, lane + {{ at }}u)]; }
#endfor
#for at in range(0, total, size)
        {{ guard(at) }}{ wg_tile[{{ slot(at) }}] = value{{ at }}; }
#endfor
    } else {
        let last = (params.count - first) * {{ len }}u - 1u;
        for (var e = lane; e < {{ total }}u; e += SIZE) {
            wg_tile[{{ x.name }}_slot(e)] = {{ x.name }}[{{ x.name }}_entry(first, min(e, last))];
        }
    }
}
#endif

#if x.written
fn flush_{{ x.name }}(group: u32, lane: u32) {
    let first = group * MEMBERS;
    if (params.count - first >= MEMBERS) {
#for at in range(0, total, size)
        {{ guard(at) }}{ {{ x.name }}[{{ x.name }}_entry(first, lane + {{ at }}u)] = wg_tile[{{ slot(at) }}]; }
#endfor
    } else {
        for (var e = lane; e < (params.count - first) * {{ len }}u; e += SIZE) {
            {{ x.name }}[{{ x.name }}_entry(first, e)] = wg_tile[{{ x.name }}_slot(e)];
        }
    }
}
#endif
