//! The rank of a matrix, and its solutions of least norm. `blocked/rank_basis.wgsl` and
//! `blocked/least_norm.wgsl` take the same steps, and say why.

use crate::Dtype;
use crate::field::{Field, add_multiple, dot};
use crate::range::{Exponents, exponent, shifted};

/// A⁺ in factors, for an A whose columns were shifted to about 1 to make Ã.
pub struct Pseudoinverse<F> {
    shifts: Vec<i64>,
    /// Orthonormal vectors q that span the range, each with the z of Ã·z = q.
    range: Vec<[Vec<F>; 2]>,
    /// Orthonormal vectors that span the null space of A, each with the column that it makes dependent.
    null: Vec<(usize, Vec<F>)>,
}

/// A column in the making: Ã·z, and z.
struct Open<F> {
    column: usize,
    image: Vec<F>,
    z: Vec<F>,
}

fn norm<F: Field>(x: &[F]) -> f64 {
    dot(x, x).re().sqrt()
}

/// Takes a unit vector out of `x`, and says how much of it there was.
fn project_out<F: Field>(x: &mut [F], unit: &[F]) -> F {
    let along = dot(unit, x);
    add_multiple(x, -along, unit);
    along
}

impl<F: Field> Pseudoinverse<F> {
    /// By Gram-Schmidt with pivoting, on the columns of Ã. One is dependent once Ã·z is within `cutoff`
    /// of the largest term that it is the sum of.
    pub fn pivoted(columns: impl IntoIterator<Item = Vec<F>>, shifts: &[i64], cutoff: f64) -> Self {
        let unit_vector = |j| Vec::from_iter((0..shifts.len()).map(|i| f64::from(i == j).into()));
        let begin = |(column, image)| Open { column, image, z: unit_vector(column) };
        let mut open = Vec::from_iter(columns.into_iter().enumerate().map(begin));
        let lengths = Vec::from_iter(open.iter().map(|open| norm(&open.image)));
        let is_dependent = |Open { image, z, .. }: &mut Open<F>| {
            let terms = z.iter().zip(&lengths).map(|(z, length)| z.modulus() * length);
            norm(image) <= cutoff * terms.fold(0.0, f64::max)
        };
        let mut found = Self { shifts: shifts.to_vec(), range: Vec::new(), null: Vec::new() };
        loop {
            open.extract_if(.., is_dependent).for_each(|dependent| found.add_null(dependent));
            let size = |open: &Open<F>| norm(&open.image).log2() - shifts[open.column] as f64;
            let sizes = open.iter().map(size).enumerate();
            let Some((at, _)) = sizes.min_by(|a, b| b.1.total_cmp(&a.1)) else { return found };
            let Open { image, z, .. } = open.remove(at);
            let length = norm(&image);
            let [q, z] = [image, z].map(|half| Vec::from_iter(half.iter().map(|&x| x / length)));
            for other in &mut open {
                let along = project_out(&mut other.image, &q);
                add_multiple(&mut other.z, -along, &z);
            }
            found.range.push([q, z]);
        }
    }

    fn add_null(&mut self, Open { column, z, .. }: Open<F>) {
        let in_units = |(&z, shift)| shifted(z, shift - self.shifts[column]);
        let mut null = Vec::from_iter(z.iter().zip(&self.shifts).map(in_units));
        self.null.iter().for_each(|(_, earlier)| _ = project_out(&mut null, earlier));
        let length = norm(&null);
        self.null.push((column, null.iter().map(|&x| x / length).collect()));
    }

    /// From the SVD of Ã, whose columns are given one common shift for it. Singular values of up to
    /// `rcond` times the largest count as zero.
    #[cfg(feature = "cpu")]
    pub fn truncated(
        columns: impl IntoIterator<Item = Vec<F>>,
        shifts: &[i64],
        rcond: f64,
    ) -> Self {
        let columns = Vec::from_iter(columns.into_iter().zip(shifts));
        let highest = columns.iter().filter_map(|(column, shift)| {
            Exponents::of(column).map(|range| range.highest - *shift)
        });
        let (common, n) = (400 - highest.max().unwrap_or(0), shifts.len());
        let m = columns.first().map_or(0, |(column, _)| column.len());
        let entries = columns
            .iter()
            .flat_map(|(column, shift)| column.iter().map(move |&x| shifted(x, common - *shift)));
        let svd = F::svd(&Vec::from_iter(entries), m, n, true);
        let kept = svd.values.iter().take_while(|&&value| value > rcond * svd.values[0]);
        let triplets = kept.zip(svd.left.chunks(m).zip(svd.right.chunks(n)));
        let range =
            triplets.map(|(&value, (u, v))| [u.to_vec(), v.iter().map(|&x| x / value).collect()]);
        Self { shifts: vec![common; n], range: range.collect(), null: Vec::new() }
    }

    pub fn rank(&self) -> usize {
        self.range.len()
    }

    /// From `c` = b·2^`shift`: A⁺·b with a shift of its own, and that shift.
    pub fn solve(&self, mut c: Vec<F>, shift: i64) -> (Vec<F>, i64) {
        let mut x = vec![F::ZERO; self.shifts.len()];
        for [q, z] in &self.range {
            add_multiple(&mut x, project_out(&mut c, q), z);
        }
        let shift = rescale(&mut x, shift, |i| self.shifts[i]);
        self.null.iter().for_each(|(_, null)| _ = project_out(&mut x, null));
        (x, shift)
    }

    /// (Aᴴ)⁺·b·2^shift, of `len` entries, and that shift.
    pub fn solve_adjoint(&self, mut b: Vec<F>, len: usize) -> (Vec<F>, i64) {
        let shift = rescale(&mut b, 0, |_| 0);
        for (column, null) in self.null.iter().rev() {
            project_out(&mut b, null);
            // No later step has a share in this entry, which might overflow as it is shifted.
            b[*column] = F::ZERO;
        }
        let shift = rescale(&mut b, shift, |i| self.shifts[i]);
        let mut y = vec![F::ZERO; len];
        for [q, z] in self.range.iter().rev() {
            let step = dot(z, &b) - dot(q, &y);
            add_multiple(&mut y, step, q);
        }
        (y, shift)
    }
}

/// Gives each entry of a vector that carries `shift` a shift of its `own`, and brings the whole to the size
/// for reflections. Returns the shift that it carries then.
pub fn rescale<F: Field>(x: &mut [F], shift: i64, own: impl Fn(usize) -> i64) -> i64 {
    rescale_for(Dtype::F64, x, shift, own)
}

/// [`rescale`], for reflections in another type.
pub fn rescale_for<F: Field>(
    dtype: Dtype,
    x: &mut [F],
    shift: i64,
    own: impl Fn(usize) -> i64,
) -> i64 {
    let exponents = x.iter().enumerate().filter_map(|(i, &x)| Some(exponent(x)? + own(i) - shift));
    let next = Exponents::new(exponents).map_or(0, |range| range.reflected_shift(dtype));
    x.iter_mut().enumerate().for_each(|(i, x)| *x = shifted(*x, own(i) - shift + next));
    next
}

/// Whether each of the `n` columns of a triangle R, at unit length, is further than `cutoff` from the span
/// of the others. That distance is 1 over the length of its row in R⁻¹. Columns lie `m` entries apart.
#[cfg(feature = "cpu")]
pub fn has_full_rank<F: Field>(columns: &[F], m: usize, n: usize, cutoff: f64) -> bool {
    let (mut row_squares, mut x) = (vec![0.0; n], Vec::with_capacity(n));
    for j in 0..n {
        x.extend((0..=j).map(|i| F::from(f64::from(i == j))));
        while let Some(last) = x.pop() {
            let (k, r) = (x.len(), &columns[x.len() * m..]);
            let entry = last.over(r[k]);
            add_multiple(&mut x, -entry, r);
            row_squares[k] += (entry.conj() * entry).re();
        }
    }
    (0..n).all(|j| cutoff * norm(&columns[j * m..][..=j]) * row_squares[j].sqrt() < 1.0)
}
