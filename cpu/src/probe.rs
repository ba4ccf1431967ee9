//! A test of a decomposition that takes a few products with one vector. faer's can be wrong without a word
//! for matrices of very low rank, in which squares underflow.

use bytemuck::zeroed_vec;

use crate::matrix::Ref;
use crate::number::{Number, Part, PartOf, Real};
use crate::vector::{add_multiple, dot};

/// Whether A, whose largest entry is near 1, is U·Σ·Vᴴ with orthonormal U and V. If those have no columns,
/// whether it has the norm of Σ. A Hermitian A is given by its lower triangle, with zeros above it.
pub fn decomposes<N: Number>(
    a: Ref<N>,
    is_hermitian: bool,
    values: &[N::Real],
    [u, v]: [Ref<N>; 2],
) -> bool {
    let tolerance = 4.0 * a.cols as f64 * PartOf::<N>::EPSILON;
    let columns = (0..a.cols).map(|j| squares(a.column(j))).sum::<f64>();
    let diagonal = (0..a.cols).map(|j| squares(&[a[(j, j)]])).sum::<f64>();
    let norm = if is_hermitian { 2.0 * columns - diagonal } else { columns }.sqrt();
    let has_norm = (squares(values).sqrt() - norm).abs() <= tolerance * norm;
    if u.cols == 0 {
        return has_norm;
    }
    // Multiples of the golden ratio have no pattern that a matrix would share.
    let x = Vec::from_iter(
        (1..=a.cols).map(|j| N::splat((j as f64 * 0.618_033_988_749_895).fract() - 0.5)),
    );
    let (along, mut image) = (adjoint_times(v, &x), times(a, &x));
    if is_hermitian {
        (0..a.cols).for_each(|j| image[j] = image[j] + dot(&a.column(j)[j + 1..], &x[j + 1..]));
    }
    let stretched = Vec::from_iter(along.iter().zip(values).map(|(x, &value)| x.times(value)));
    let is_near = |found: Vec<N>, expected: &[N], size: f64| {
        let error =
            Vec::from_iter(found.iter().zip(expected).map(|(&found, &expected)| found - expected));
        squares(&error).sqrt() <= tolerance * size * squares(&x).sqrt()
    };
    let largest = values.iter().fold(0.0, |largest, value| value.lane(0).abs().max(largest));
    has_norm
        && is_near(times(u, &stretched), &image, largest)
        && is_near(times(v, &along), &x, 1.0)
        && (is_hermitian || is_near(adjoint_times(u, &times(u, &x)), &x, 1.0))
}

fn squares<N: Number>(x: &[N]) -> f64 {
    dot(x, x).re().lane(0)
}

fn times<N: Number>(a: Ref<N>, x: &[N]) -> Vec<N> {
    let mut product = zeroed_vec(a.rows);
    x.iter().enumerate().for_each(|(j, &x)| add_multiple(&mut product, x, a.column(j)));
    product
}

fn adjoint_times<N: Number>(a: Ref<N>, x: &[N]) -> Vec<N> {
    (0..a.cols).map(|j| dot(a.column(j), x)).collect()
}
