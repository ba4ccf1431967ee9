// Sums or maxima of several values at once, over the LANES lanes of each member of a workgroup. They are merged in
// teams of lanes, and then the teams.

const LANES = {{ lanes }}u;
const MEMBERS = SIZE / LANES;
const TEAMS = {{ teams }}u;
const PITCH = SIZE + TEAMS;

var<workgroup> wg_entries: array<E, {{ entries }}>;
var<workgroup> wg_totals: array<array<E, {{ totals }}>, MEMBERS>;
#if teams > 1
var<workgroup> wg_teams: array<array<E, {{ totals }}u * TEAMS>, MEMBERS>;
#endif

fn merged(a: E, b: E, by_max: bool) -> E {
    return select(a + b, max(a, b), by_max);
}

## Declares term0: `count` terms, merged in pairs. `term` gives that of the number {0}.
#macro merge_terms(term, count)
        {{ unroll("var term{0} = " ~ term ~ ";", count) }}
#for gap in [1, 2, 4, 8, 16]
#for i in range(0, [count - gap, 0] | max, 2 * gap)
        term{{ i }} = merged(term{{ i }}, term{{ i + gap }}, by_max);
#endfor
#endfor
#endmacro

fn offer(lane: u32, c: u32, term: E) {
    wg_entries[c * PITCH + lane] = term;
}

// Merges what the member's lanes have offered for each of `count` totals.
fn merge_lanes(lane: u32, count: u32, by_max: bool) {
    let member = lane / LANES;
    workgroupBarrier(); // The terms are published.
    for (var task = lane % LANES; task < count * TEAMS; task += LANES) {
        let first = task / TEAMS * PITCH + member * LANES + task % TEAMS;
        {{ merge_terms("wg_entries[first + {0}u * TEAMS]", lanes // teams) }}
#if teams > 1
        wg_teams[member][task % TEAMS * {{ totals }}u + task / TEAMS] = term0;
    }
    workgroupBarrier(); // The teams' parts are published.
    for (var task = lane % LANES; task < count; task += LANES) {
        {{ merge_terms("wg_teams[member][{0}u * " ~ totals ~ "u + task]", teams) }}
#endif
        wg_totals[member][task] = term0;
    }
    workgroupBarrier(); // The totals are published.
}
