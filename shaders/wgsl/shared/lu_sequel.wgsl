// What a solve or a determinant needs, if one follows an LU factorisation in the same kernel.

#from "shared/vectors.jinja" import odd
#if passes
#include "shared/substitution.wgsl"
#elif determinant
#with only_entry = "index, 0u, 0u, 0u"
#include "shared/determinant.wgsl"
#endwith
var<workgroup> wg_diagonal: array<array<E, {{ odd(n) }}>, MEMBERS>;

fn signed_pivot(index: u32, k: u32) -> E {
    return wg_diagonal[index % MEMBERS][k];
}
#endif
