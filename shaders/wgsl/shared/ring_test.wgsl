// Whether all of a band lane's entries are negligible, once the diagonals are published.
var converged = negligible({{ x(1) }}, re({{ x(0) }}), re({{ y(1) }}));
#for i in range(2, depth)
converged &= negligible({{ x(i) }}, re({{ x(0) }}), (*pairs)[p + {{ i // 2 }}u][{{ i % 2 }}]);
converged &= negligible({{ y(i) }}, re({{ y(1) }}), (*pairs)[p + {{ i // 2 }}u][{{ i % 2 }}]);
#endfor
