//! The Schur form of one matrix on the CPU. `shared/balance.wgsl` and `shared/francis.wgsl` take the same steps, and
//! say why.

use std::ops::Range;

use manymat_shaders::Wanted;

use crate::cpu::Reflector;
use crate::field::Field;
use crate::matrix::Matrix;
use crate::range::{exponent, power_of_two, shifted, unit_shift};

/// H is scaled so that its largest entry is at 2^GENERAL.
pub const GENERAL: i64 = 200;
const TINY: f64 = 1e-270;

/// The balanced matrix is Z·H·Zᴴ·2^−`shift`.
pub struct Form<F> {
    pub h: Matrix<F>,
    /// It has no rows if only values are wanted.
    pub z: Matrix<F>,
    /// The exponent by which balancing has divided each row of A.
    pub exponents: Vec<i64>,
    pub shift: i64,
    pub converged: bool,
}

/// A 2×2 block [a, b; c, d] on the diagonal.
struct Block<F> {
    /// Its eigenvalues, or for a pair their real parts.
    values: [F; 2],
    /// That of a pair.
    imaginary: Option<f64>,
    /// The first column of the transformation that makes it triangular, or if it has a pair its diagonal equal.
    column: [F; 2],
}

/// The square root whose real part is not negative. A real number's is that of its magnitude.
fn root_of<F: Field>(z: F) -> F {
    if F::PARTS == 1 || z == F::ZERO {
        return z.modulus().sqrt().into();
    }
    let shift = unit_shift(&[z]) & -2;
    let z = shifted(z, shift);
    let larger = (0.5 * (z.modulus() + z.re().abs())).sqrt();
    let lesser = 0.5 * z.im() / larger;
    let root = if z.re() >= 0.0 {
        F::from_parts(larger, lesser)
    } else {
        F::from_parts(lesser.abs(), larger.copysign(z.im()))
    };
    shifted(root, -shift / 2)
}

impl<F: Field> Form<F> {
    /// Balancing always permutes, and `scales` only if told to.
    pub fn new(h: Matrix<F>, wanted: Wanted, scales: bool) -> Self {
        let n = h.rows;
        let z = Matrix::identity(if wanted == Wanted::Values { 0 } else { n });
        let mut form = Self { h, z, exponents: vec![0; n], shift: 0, converged: false };
        let rest = form.isolate();
        for _ in (0..64).take_while(|_| scales) {
            if rest.clone().filter(|&i| form.equalise(i)).count() == 0 {
                break;
            }
        }
        form.shift = GENERAL + unit_shift(&form.h.entries);
        form.h.entries.iter_mut().for_each(|x| *x = shifted(*x, form.shift));
        form.reduce();
        form.converged = form.iterate();
        form
    }

    pub fn t(&self) -> Matrix<F> {
        Matrix::from_fn(self.h.rows, self.h.cols, |i, j| shifted(self.h[[i, j]], -self.shift))
    }

    fn isolate(&mut self) -> Range<usize> {
        let (n, mut rest) = (self.h.rows, 0..self.h.rows);
        for is_column in [false, true] {
            let along = |h: &Matrix<F>, i, l| if is_column { h[[l, i]] } else { h[[i, l]] };
            while let Some(found) = rest
                .clone()
                .rfind(|&i| rest.clone().all(|l| l == i || along(&self.h, i, l) == F::ZERO))
            {
                let to = if is_column { rest.next() } else { rest.next_back() }
                    .expect("it holds that one");
                let rows = self.h.entries.chunks_mut(n).chain(self.z.entries.chunks_mut(n));
                rows.for_each(|row| row.swap(found, to));
                (0..n).for_each(|j| self.h.entries.swap(found * n + j, to * n + j));
            }
        }
        rest
    }

    fn equalise(&mut self, i: usize) -> bool {
        let (n, h) = (self.h.rows, &mut self.h);
        let row = (0..n).filter_map(|l| exponent(h[[i, l]])).max();
        let column = (0..n).filter_map(|l| exponent(h[[l, i]])).max();
        let shift = row.zip(column).map_or(0, |(row, column)| (row - column) / 2);
        for l in (0..n).filter(|&l| l != i && shift != 0) {
            (h[[l, i]], h[[i, l]]) = (shifted(h[[l, i]], shift), shifted(h[[i, l]], -shift));
        }
        if let Some(own) = (0..self.z.rows).find(|&l| self.z[[l, i]] != F::ZERO) {
            self.exponents[own] += shift;
        }
        shift != 0
    }

    /// Transforms H and Z by the reflector of `x`, from row k on, within a window of H that is not yet deflated.
    fn reflect(&mut self, k: usize, x: &mut [F], window: &Range<usize>, end_row: usize) -> f64 {
        let (reflector, of_z) = (Reflector::new(x), 0..self.z.rows);
        let reach = if of_z.is_empty() { window } else { &of_z };
        reflector.reflect_columns(&mut self.h, k, k..reach.end);
        reflector.reflect_rows(&mut self.h, reach.start..end_row.min(window.end), k);
        reflector.reflect_rows(&mut self.z, of_z, k);
        reflector.beta
    }

    /// Clears the `rows` of a column below the first.
    fn clear(&mut self, rows: Range<usize>, column: usize, x: &mut [F], window: &Range<usize>) {
        let x = &mut x[..rows.len()];
        x.iter_mut()
            .zip(rows.clone())
            .for_each(|(x, i)| *x = std::mem::replace(&mut self.h[[i, column]], F::ZERO));
        self.h[[rows.start, column]] = self.reflect(rows.start, x, window, rows.end + 1).into();
    }

    fn reduce(&mut self) {
        let (n, mut x) = (self.h.rows, vec![F::ZERO; self.h.rows]);
        (2..n).for_each(|below| self.clear(below - 1..n, below - 2, &mut x, &(0..n)));
    }

    fn block_at(&self, k: usize) -> Block<F> {
        let [a, d] = [self.h[[k, k]], self.h[[k + 1, k + 1]]];
        let parts = [(a - d) * 0.5, self.h[[k, k + 1]], self.h[[k + 1, k]]];
        let shift = unit_shift(&parts);
        let [p, b, c] = parts.map(|x| shifted(x, shift));
        let discriminant = p * p + b * c;
        let root = root_of(discriminant);
        if F::PARTS == 1 && discriminant.re() < 0.0 {
            let sum = (b + c).re();
            let column = [
                (sum.abs() + sum.hypot(2.0 * p.re())).into(),
                p * if sum < 0.0 { 2.0 } else { -2.0 },
            ];
            return Block {
                values: [(a + d) * 0.5; 2],
                imaginary: Some(shifted(root.re(), -shift)),
                column,
            };
        }
        let z = if (p.conj() * root).re() < 0.0 { p - root } else { p + root };
        let step = if z == F::ZERO { z } else { shifted((b * c).over(z), -shift) };
        Block { values: [a + step, d - step], imaginary: None, column: [z, c] }
    }

    fn standardise(&mut self, k: usize) {
        for _ in 0..2 {
            let Block { values, imaginary, mut column } = self.block_at(k);
            self.reflect(k, &mut column, &(k..k + 2), k + 2);
            [self.h[[k, k]], self.h[[k + 1, k + 1]]] = values;
            if imaginary.is_none() {
                return self.h[[k + 1, k]] = F::ZERO;
            }
        }
    }

    fn sweep(&mut self, window: Range<usize>, turn: usize) {
        let (h, first, last) = (&self.h, window.start, window.end - 1);
        let (shift, imaginary) = if turn.is_multiple_of(10) {
            let (k, corner) =
                if turn.is_multiple_of(20) { (last - 2, last) } else { (first, first) };
            let size = h[[k + 1, k]].taxicab() + h[[k + 2, k + 1]].taxicab();
            (h[[corner, corner]] + (0.75 * size).into(), 0.4375_f64.sqrt() * size)
        } else {
            let block = self.block_at(last - 1);
            let size = if turn % 10 == 5 { h[[last - 1, last - 2]].taxicab() } else { 0.0 };
            (
                block.values[1] + (0.25 * size).into(),
                block.imaginary.map_or(0.0, |own| own + 0.4375 * size),
            )
        };
        let corner = h[[first, first]] - shift;
        let size = corner.taxicab() + imaginary + h[[first + 1, first]].taxicab();
        let below = h[[first + 1, first]] / size;
        let mut x = [
            below * h[[first, first + 1]]
                + corner * (corner / size)
                + (imaginary * (imaginary / size)).into(),
            below * (corner + (h[[first + 1, first + 1]] - shift)),
            below * h[[first + 2, first + 1]],
        ];
        self.reflect(first, &mut x, &window, first + 4);
        (first + 1..last)
            .for_each(|k| self.clear(k..window.end.min(k + 3), k - 1, &mut x, &window));
    }

    fn deflates(&self, k: usize, turn: usize) -> bool {
        let (h, ulp) = (&self.h, f64::EPSILON);
        let (below, own) = (h[[k, k - 1]].taxicab(), h[[k, k]].taxicab());
        if below <= if turn >= 30 { ulp * power_of_two(GENERAL) } else { TINY } {
            return true;
        }
        let (above, gap) = (h[[k - 1, k]].taxicab(), (h[[k - 1, k - 1]] - h[[k, k]]).taxicab());
        let sum = own.max(gap) + below.max(above);
        below <= ulp * (own + h[[k - 1, k - 1]].taxicab())
            && below.min(above) * (below.max(above) / sum)
                <= TINY.max(ulp * own.min(gap) * (own.max(gap) / sum))
    }

    fn iterate(&mut self) -> bool {
        let (mut end, mut turn) = (self.h.rows, 0);
        for _ in 0..30 * end.max(10) {
            if end <= 1 {
                break;
            }
            let first = (1..end).rfind(|&k| self.deflates(k, turn)).unwrap_or(0);
            if first > 0 {
                self.h[[first, first - 1]] = F::ZERO;
            }
            if first + 2 < end {
                turn += 1;
                self.sweep(first..end, turn);
                continue;
            }
            if first + 2 == end {
                self.standardise(first);
            }
            (end, turn) = (first, 0);
        }
        end <= 1
    }
}
