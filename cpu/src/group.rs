//! The members that are computed together, and their way from the inputs to the outputs.
//!
//! With several lanes a group has a member in each. With one it is a single member, or, where all share
//! one operand, several whose columns lie side by side.

use bytemuck::{cast_slice, cast_slice_mut};

use crate::lanes::Route;
use crate::matrix::{Keep, Matrix, Mut, Order, Ref, copy};
use crate::number::{Number, Real};
use crate::task::{Outputs, REDO, Task};

pub struct Group<'a, R: Real> {
    task: &'a Task<'a>,
    outputs: Outputs<'a>,
    /// The members of a full group.
    width: usize,
    /// Its members, counted from the first of the outputs.
    start: usize,
    len: usize,
    /// With several lanes, the ways of the inputs and of the outputs. Each is loaded or stored in one way.
    routes: [[Option<Route<R>>; 5]; 2],
}

impl<'a, R: Real> Group<'a, R> {
    /// The one before the first.
    pub fn new(task: &'a Task<'a>, outputs: Outputs<'a>) -> Self {
        let width = if R::LANES > 1 { R::LANES } else { task.side_by_side() };
        Self { task, outputs, width, start: 0, len: 0, routes: Default::default() }
    }

    /// Goes on to the next, if there is one.
    pub fn advance(&mut self) -> bool {
        self.start += self.len;
        self.len = self.width.min(self.outputs.statuses.len() - self.start);
        self.len > 0
    }

    pub fn shape(&self, input: usize) -> [usize; 2] {
        self.task.inputs[input].shape
    }

    pub fn is_shared(&self, input: usize) -> bool {
        self.task.inputs[input].shared
    }

    /// Whether an input is another than in the last group.
    pub fn is_new(&self, input: usize) -> bool {
        self.start == 0 || !self.is_shared(input)
    }

    /// How many members' columns a matrix holds, unless it is shared.
    pub fn side_by_side(&self) -> usize {
        if R::LANES > 1 { 1 } else { self.width }
    }

    /// Has the members that fail a test computed again.
    #[inline(always)]
    pub fn require(&mut self, passes: R::Mask) {
        if R::any(!passes) {
            let flags = R::select(passes, R::zero(), R::splat(1.0));
            for (member, status) in self.statuses().iter_mut().enumerate() {
                if flags.lane(member % R::LANES) != 0.0 {
                    *status = REDO;
                }
            }
        }
    }

    pub fn statuses(&mut self) -> &mut [i32] {
        &mut self.outputs.statuses[self.start..][..self.len]
    }

    /// The `len` elements of each member of an input, from this group's on.
    fn elements<T: bytemuck::Pod>(&self, input: usize, len: usize) -> &'a [T] {
        let first = if self.is_shared(input) { 0 } else { self.outputs.first + self.start };
        &cast_slice(self.task.inputs[input].bytes)[first * len..]
    }

    /// Fills `to` with an input in some order. Its entries that are not kept must be zeros, and stay so.
    pub fn load<N: Number<Real = R>>(
        &mut self,
        input: usize,
        mut to: Mut<N>,
        order: Order,
        keep: Keep,
    ) {
        let members = if self.is_shared(input) { 1 } else { self.side_by_side() };
        let (rows, cols) = (to.rows, to.cols / members);
        if rows * cols == 0 {
            return;
        }
        if R::LANES > 1 {
            let (stored, shared) =
                (self.elements(input, rows * cols * N::PARTS), self.is_shared(input));
            let route = self.routes[0][input]
                .get_or_insert_with(|| Route::new(N::PARTS, [rows, cols, to.stride], order, keep));
            return route.load(stored, self.len, shared, cast_slice_mut(to.entries));
        }
        let (order, [height, width]) = as_stored(order, [rows, cols]);
        let stored = self.elements::<N>(input, rows * cols).chunks_exact(rows * cols);
        for (member, stored) in stored.take(self.len.min(members)).enumerate() {
            let to = to.block_mut(0..rows, member * cols..(member + 1) * cols);
            copy(to, Matrix::packed(stored, height, width), order, keep);
        }
    }

    #[inline(always)]
    pub fn load_vector<N: Number<Real = R>>(&mut self, input: usize, to: &mut [N]) {
        let len = to.len();
        self.load(input, Matrix::packed(to, len, 1), Order::PLAIN, Keep::All);
    }

    pub fn load_indices(&mut self, input: usize, to: &mut [R]) {
        let stored: &[u32] = self.elements(input, to.len());
        for lane in 0..R::LANES {
            let member = if self.is_shared(input) { 0 } else { lane.min(self.len - 1) };
            let indices = &stored[member * to.len()..];
            to.iter_mut().zip(indices).for_each(|(to, &index)| to.set_lane(lane, index.into()));
        }
    }

    /// Writes `from`, in some order, to an output. It has to be finite.
    pub fn store<N: Number<Real = R>>(
        &mut self,
        output: usize,
        from: Ref<N>,
        order: Order,
        keep: Keep,
    ) {
        let (rows, cols) = (from.rows, from.cols / self.side_by_side());
        if rows * cols == 0 {
            return;
        }
        let len = rows * cols;
        if R::LANES > 1 {
            let rest =
                &mut cast_slice_mut(self.outputs.arrays[output])[self.start * len * N::PARTS..];
            let route = self.routes[1][output].get_or_insert_with(|| {
                Route::new(N::PARTS, [rows, cols, from.stride], order, keep)
            });
            let largest = route.store(rest, self.len, cast_slice(from.entries));
            return vectorized!(R, { self.require(largest.is_finite()) });
        }
        let (order, [height, width]) = as_stored(order, [rows, cols]);
        let keep = keep.transposed_if(order.transposed);
        let stored = cast_slice_mut::<u8, N>(self.outputs.arrays[output]).chunks_exact_mut(len);
        let members = stored.zip(&mut *self.outputs.statuses).skip(self.start).take(self.len);
        for (member, (stored, status)) in members.enumerate() {
            let from = from.block(0..rows, member * cols..(member + 1) * cols);
            if !R::any(copy(Matrix::packed(stored, height, width), from, order, keep).is_finite()) {
                *status = REDO;
            }
        }
    }

    #[inline(always)]
    pub fn store_vector<N: Number<Real = R>>(&mut self, output: usize, from: &[N]) {
        self.store(output, Matrix::packed(from, from.len(), 1), Order::PLAIN, Keep::All);
    }

    pub fn store_counts(&mut self, output: usize, from: &[R]) {
        let counts = cast_slice_mut::<u8, u32>(self.outputs.arrays[output]);
        let stored = counts[self.start * from.len()..].chunks_exact_mut(from.len());
        for (member, counts) in stored.take(self.len).enumerate() {
            counts
                .iter_mut()
                .zip(from)
                .for_each(|(count, x)| *count = x.lane(member % R::LANES) as u32);
        }
    }
}

/// Stored rows are the columns of the transpose. Gives the order of the copy between them and a matrix of
/// this shape, and their own shape. A vector needs no transposition.
fn as_stored(order: Order, shape: [usize; 2]) -> (Order, [usize; 2]) {
    let order = Order { transposed: !order.transposed && !shape.contains(&1), ..order };
    (order, order.shape(shape))
}
