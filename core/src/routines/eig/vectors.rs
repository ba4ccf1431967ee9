//! The eigenvalues and the eigenvectors of one matrix on the CPU, from its Schur form.

use manymat_shaders::Wanted;

use super::schur::{Form, GENERAL};
use crate::Complex;
use crate::field::{Field, dot};
use crate::matrix::Matrix;
use crate::range::{exponent, power_of_two, shifted, unit_shift};

type C = Complex<f64>;

fn complex<F: Field>(x: F) -> C {
    C::new(x.re(), x.im())
}

/// Σ aᵢ·xᵢ
fn combination<F: Field>(a: &[F], x: &[C]) -> C {
    a.iter().zip(x).map(|(&a, &x)| if F::PARTS == 1 { x * a.re() } else { x * complex(a) }).sum()
}

/// The eigenvalues and the eigenvectors, and whether they have converged. Where the scales of balancing have left a
/// large residual, they are found again without those.
pub fn eigenpairs<F: Field>(a: &Matrix<F>) -> ([Vec<C>; 2], bool) {
    let mut form = Form::new(a.clone(), Wanted::Vectors, true);
    let mut vectors = form.vectors();
    if form.exponents.iter().any(|exponent| exponent.abs() > 2) && !form.fits(a, &vectors) {
        form = Form::new(a.clone(), Wanted::Vectors, false);
        vectors = form.vectors();
    }
    ([form.values(), vectors.entries], form.converged)
}

impl<F: Field> Form<F> {
    /// Whether A·V − V·Λ is of the size of A's rounding errors.
    fn fits(&self, a: &Matrix<F>, vectors: &Matrix<C>) -> bool {
        let (n, shift) = (a.rows, unit_shift(&a.entries));
        let a = Vec::from_iter(a.entries.iter().map(|&x| shifted(x, shift)));
        vectors.transposed().entries.chunks(n).enumerate().all(|(k, vector)| {
            let value = shifted(self.value(k), shift - self.shift);
            a.chunks(n).zip(vector).all(|(row, x)| {
                (combination(row, vector) - value * x).taxicab() <= 16.0 * n as f64 * f64::EPSILON
            })
        })
    }

    /// Whether rows k − 1 and k hold a pair.
    fn ends_pair(&self, k: usize) -> bool {
        (1..self.h.rows).contains(&k) && self.h[[k, k - 1]] != F::ZERO
    }

    /// That of H.
    fn value(&self, k: usize) -> C {
        let imaginary =
            |k: usize| self.h[[k, k - 1]].modulus().sqrt() * self.h[[k - 1, k]].modulus().sqrt();
        match complex(self.h[[k, k]]) {
            own if self.ends_pair(k + 1) => C::new(own.re, imaginary(k + 1)),
            own if self.ends_pair(k) => C::new(own.re, -imaginary(k)),
            own => own,
        }
    }

    pub fn values(&self) -> Vec<C> {
        (0..self.h.rows).map(|k| shifted(self.value(k), -self.shift)).collect()
    }

    /// Vector k of H, up to its last entry that is not zero, by back substitution.
    fn substitute(&self, k: usize) -> Vec<C> {
        let (h, value, mut x) = (&self.h, self.value(k), vec![C::ZERO; k]);
        let least = (f64::EPSILON * value.taxicab()).max(power_of_two(GENERAL - 900));
        let over = |x: C, y: C| x.over(if y.taxicab() < least { least.into() } else { y });
        if self.ends_pair(k + 1) {
            let [b, c] = [h[[k, k + 1]].re(), h[[k + 1, k]].re()];
            x.extend([C::new(b.abs().sqrt().copysign(b), 0.0), C::new(0.0, c.abs().sqrt())]);
        } else {
            x.push(C::ONE);
        }
        let mut known = k;
        loop {
            // At a repeated eigenvalue each step multiplies the vector's size by that of 1/least.
            let shift = unit_shift(&x[known..x.len().min(known + 2)]);
            x.iter_mut().filter(|_| shift < -8 || known == k).for_each(|x| *x = shifted(*x, shift));
            let Some(last) = known.checked_sub(1) else { return x };
            let top = last - usize::from(self.ends_pair(last));
            let side = |i: usize| -combination(&h.entries[i * h.cols + known..], &x[known..]);
            let entry =
                |i: usize, j: usize| complex(h[[i, j]]) - if i == j { value } else { C::ZERO };
            if top == last {
                x[last] = over(side(last), entry(last, last));
            } else {
                // Elimination with complete pivoting.
                let places = [[top, top], [top, last], [last, top]].into_iter();
                let size = |&[i, j]: &[usize; 2]| entry(i, j).taxicab();
                let [i, j] =
                    places.max_by(|a, b| size(a).total_cmp(&size(b))).expect("there are three");
                let (row, column) = (top + last - i, top + last - j);
                let multiplier = over(entry(row, j), entry(i, j));
                let second = over(
                    side(row) - multiplier * side(i),
                    entry(row, column) - multiplier * entry(i, column),
                );
                x[j] = over(side(i), entry(i, j)) - over(entry(i, column), entry(i, j)) * second;
                x[column] = second;
            }
            known = top;
        }
    }

    /// Each column has unit length, and its largest entry is positive.
    fn vectors(&self) -> Matrix<C> {
        let n = self.h.rows;
        let mut vectors = Matrix::from_fn(n, n, |_, _| C::ZERO);
        for k in (0..n).filter(|&k| !self.ends_pair(k)) {
            let x = self.substitute(k);
            let mut v = Vec::from_iter(self.z.entries.chunks(n).map(|row| combination(row, &x)));
            let top = v
                .iter()
                .zip(&self.exponents)
                .filter_map(|(&x, own)| Some(exponent(x)? + own))
                .max();
            v.iter_mut()
                .zip(&self.exponents)
                .for_each(|(x, own)| *x = shifted(*x, own - top.unwrap_or(0)));
            let place = (0..n)
                .fold(0, |place, i| if v[i].norm_sqr() > v[place].norm_sqr() { i } else { place });
            let factor = Field::conj(v[place]).phase() / dot(&v, &v).re.sqrt();
            for (i, &x) in v.iter().enumerate() {
                let x = x * factor;
                vectors[[i, k]] = C::new(x.re, if i == place { 0.0 } else { x.im + 0.0 });
                if self.ends_pair(k + 1) {
                    vectors[[i, k + 1]] = Field::conj(vectors[[i, k]]);
                }
            }
        }
        vectors
    }
}
