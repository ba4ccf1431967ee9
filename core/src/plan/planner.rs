//! Collects the steps of a dense routine on one chunk of members, and cuts them into launches.

use manymat_shaders::blocked::{
    Band, Batch, Elementwise, Groups, Pass, STATE_WORDS, Scaling, Source, Step,
};
use manymat_shaders::{self as shaders, DenseKernel, Family, Scalar, Target, View};

use super::builder::Builder;
use super::program::{Binding, Members};
use crate::error::error;
use crate::{Dtype, Error};

enum Queued {
    Step(Step),
    /// A kernel for whole members, with a view of each operand that is not turned off, and the
    /// parameters that follow `zero`.
    Whole(DenseKernel, Vec<Option<View>>, Vec<u32>),
}

/// Each routine adds its methods, in `routines/*/steps.rs`. With no members it only finds their scratch.
pub struct Planner<'a> {
    pub batch: Batch<'a>,
    /// Each with its matrices, and how many of those a member has.
    queued: Vec<(Queued, [u32; 2])>,
    /// Why the device cannot take these matrices, if it cannot.
    pub(super) refusal: Option<Error>,
    /// The numbers of these buffers follow those of the arguments.
    pub(super) scratch: Vec<ScratchSize>,
    arguments: usize,
    scratch_in_use: usize,
    /// Whether steps work on one member that serves all.
    is_shared: bool,
    /// How many of the matrices that steps work on each member has.
    blocks: u32,
    binding_bytes: u64,
}

/// What a scratch buffer must hold at one time or another, in bytes.
#[derive(Clone, Copy, Default)]
pub(super) struct ScratchSize {
    pub each_member: u64,
    pub shared: u64,
}

impl<'a> Planner<'a> {
    pub(super) fn new(batch: Batch<'a>, arguments: usize, binding_bytes: u64) -> Self {
        let (queued, scratch) = (Vec::new(), Vec::new());
        Self {
            batch,
            queued,
            refusal: None,
            scratch,
            arguments,
            scratch_in_use: 0,
            is_shared: false,
            blocks: 1,
            binding_bytes,
        }
    }

    /// The type of the entries' parts.
    pub fn real(&self) -> Dtype {
        if self.batch.scalar.real() == Scalar::F32 { Dtype::F32 } else { Dtype::F64 }
    }

    /// Whether a family's kernels hold all of these matrices in registers.
    pub fn holds(&self, family: Family, views: &[View]) -> bool {
        let side = shaders::register_side(self.batch.target, self.batch.scalar, family);
        views.iter().all(|view| view.rows.max(view.cols) <= side)
    }

    /// A matrix for each member, which holds anything until it is written.
    pub fn scratch_of(&mut self, scalar: Scalar, rows: u32, cols: u32) -> View {
        let slot = self.scratch_in_use;
        self.scratch_in_use += 1;
        self.scratch.resize(self.scratch.len().max(slot + 1), ScratchSize::default());
        let bytes = u64::from(rows) * u64::from(cols) * u64::from(scalar.size() * self.blocks);
        let ScratchSize { each_member, shared } = &mut self.scratch[slot];
        let size = if self.is_shared { shared } else { each_member };
        *size = bytes.max(1).next_multiple_of(16).max(*size);
        View::packed(self.arguments + slot, scalar, rows, cols)
    }

    /// [`scratch_of`](Self::scratch_of) the routine's own type.
    pub fn matrix(&mut self, rows: u32, cols: u32) -> View {
        self.scratch_of(self.batch.scalar, rows, cols)
    }

    /// Adds steps whose scratch later steps may use again.
    pub fn with_scratch_scope(&mut self, steps: impl FnOnce(&mut Self)) {
        let in_use = self.scratch_in_use;
        steps(self);
        self.scratch_in_use = in_use;
    }

    /// Adds steps and scratch for the first member alone, if that `is_shared` by all.
    pub fn once_if<R>(&mut self, is_shared: bool, steps: impl FnOnce(&mut Self) -> R) -> R {
        let count = self.batch.count;
        (self.is_shared, self.batch.count) =
            (is_shared, if is_shared { count.min(1) } else { count });
        let result = steps(self);
        (self.is_shared, self.batch.count) = (false, count);
        result
    }

    /// Adds steps on real matrices, of which each member has so many, in a scope of their own.
    pub fn on_real_blocks(&mut self, blocks: u32, steps: impl FnOnce(&mut Self)) {
        let whole = (self.batch, self.blocks);
        self.batch = Batch { count: self.batch.count * blocks, ..self.batch.real() };
        self.blocks *= blocks;
        self.with_scratch_scope(steps);
        (self.batch, self.blocks) = whole;
    }

    /// Whether the device can bind a real square of this order.
    pub fn binds_square(&self, order: u32) -> bool {
        u64::from(order).pow(2) * u64::from(self.batch.scalar.real().size())
            <= self.binding_bytes.min(1 << 32)
    }

    /// Adds a routine whose status is not needed: its input has been screened, and an overflow shows
    /// in its output.
    pub fn without_status(&mut self, routine: impl FnOnce(&mut Self, View)) {
        self.with_scratch_scope(|planner| {
            let status = planner.scratch_of(Scalar::I32, 1, 1);
            routine(planner, status);
        });
    }

    pub fn run(&mut self, step: impl FnOnce(Batch) -> Step) {
        self.run_all(|batch| [step(batch)]);
    }

    pub fn run_all<S: IntoIterator<Item = Step>>(&mut self, steps: impl FnOnce(Batch) -> S) {
        if self.batch.count > 0 {
            let counts = [self.batch.count, self.blocks];
            self.queued
                .extend(steps(self.batch).into_iter().map(|step| (Queued::Step(step), counts)));
        }
    }

    /// Runs a kernel for whole members, whose operands are among `views`.
    pub fn run_whole(
        &mut self,
        views: &[(&str, Option<View>)],
        params: &[u32],
        kernel: impl FnOnce(&Target, Scalar) -> DenseKernel,
    ) {
        if self.batch.count > 0 {
            self.run_kernel(kernel(self.batch.target, self.batch.scalar), views, params);
        }
    }

    /// The same for a kernel that has been made, with any workspace that it needs.
    pub fn run_kernel(
        &mut self,
        kernel: DenseKernel,
        views: &[(&str, Option<View>)],
        params: &[u32],
    ) {
        let work = self.scratch_for(&kernel, shaders::WORK);
        if self.batch.count > 0 {
            let views = [views, &[(shaders::WORK, work)]].concat();
            let find = |name| views.iter().find(|view| view.0 == name).and_then(|view| view.1);
            let views = kernel.operands.iter().map(|operand| find(operand.name)).collect();
            let counts = [self.batch.count, self.blocks];
            self.queued.push((Queued::Whole(kernel, views, params.to_vec()), counts));
        }
    }

    /// Runs the stages of a QR iteration, with the scratch that they share.
    pub fn run_stages(
        &mut self,
        stages: Vec<DenseKernel>,
        views: &[(&str, Option<View>)],
        params: &[u32],
    ) {
        self.with_scratch_scope(|planner| {
            let shared = (shaders::ROTATIONS, planner.scratch_for(&stages[0], shaders::ROTATIONS));
            for stage in stages {
                planner.run_kernel(stage, &[views, &[shared]].concat(), params);
            }
        });
    }

    fn scratch_for(&mut self, kernel: &DenseKernel, operand: &str) -> Option<View> {
        kernel.scratch(operand).map(|(scalar, [rows, cols])| self.scratch_of(scalar, rows, cols))
    }

    /// Whether one workgroup may take a member of `a` from start to end. If not, the plan fails.
    pub fn fits_a_workgroup(&mut self, routine: &str, a: View) -> bool {
        let (most, View { rows, cols, .. }) = (shaders::most_entries(self.batch.target), a);
        if u64::from(rows) * u64::from(cols) > most.into() {
            self.refusal = Some(error!(
                Unsupported,
                "on this device {routine} takes matrices of up to {most} entries, not {rows}×{cols}; the CPU back end takes any"
            ));
        }
        self.refusal.is_none()
    }

    /// Adds a step whose failure counts only for members that have not failed yet.
    pub fn with_later_status(&mut self, status: View, step: impl FnOnce(&mut Self, View)) {
        self.without_status(|planner, later| {
            step(planner, later);
            planner.run(|batch| batch.next_status(later, status));
        });
    }

    /// Reports success, for matrices without entries.
    pub fn succeed(&mut self, status: View) {
        self.run_whole(&[("status", Some(status))], &[], |target, scalar| {
            shaders::empty(target, scalar, false)
        });
    }

    /// Cleared words for `shared/member_state.wgsl`, with so many of the routine's own.
    pub fn state(&mut self, own: u32) -> View {
        let state = self.scratch_of(Scalar::U32, 1, STATE_WORDS + own);
        self.run(|batch| batch.clear(state));
        state
    }

    /// The same, with a range for each of so many columns.
    pub fn column_state(&mut self, columns: u32) -> View {
        self.state(2 * columns)
    }

    /// Records the range of a band of each member.
    pub fn scan(&mut self, a: View, band: Band, state: View) {
        self.run(|batch| batch.scan(a, band, false, state));
    }

    /// Copies `from` into range, once each of its columns has been scanned.
    pub fn scale_columns(&mut self, from: View, to: View, scaling: Scaling, state: View) {
        self.run(|batch| batch.scan(from, Band::ALL, true, state));
        self.copy_in(Pass::new(Source::Plain(from), to, scaling), state);
    }

    /// Copies a band of `from` into range, once that has been scanned.
    pub fn scale(&mut self, from: View, to: View, band: Band, scaling: Scaling, state: View) {
        self.scan(from, band, state);
        self.copy_in(Pass { band, ..Pass::new(Source::Plain(from), to, scaling) }, state);
    }

    /// Writes the entries of the identity that lie in a band, and zeros elsewhere.
    pub fn fill(&mut self, to: View, band: Band, state: View) {
        self.copy_in(Pass { band, ..Pass::new(Source::Identity, to, Scaling::None) }, state);
    }

    /// Writes a result that is zeros, or NaN for a member that is not finite.
    pub fn blank(&mut self, to: View, state: View) {
        let identity = Pass::new(Source::Identity, to, Scaling::None);
        self.copy_out(Pass { band: Band::NONE, ..identity }, state);
    }

    pub fn copy_in(&mut self, pass: Pass, state: View) {
        self.run(|batch| batch.copy(pass, false, state));
    }

    /// Copies every entry at the scale that it has.
    pub fn copy_unscaled(&mut self, from: View, to: View, state: View) {
        self.copy_in(Pass::new(Source::Plain(from), to, Scaling::None), state);
    }

    /// Copies entries as they are, finite or not.
    pub fn copy(&mut self, source: Source, to: View) {
        self.with_scratch_scope(|planner| {
            let state = planner.state(0);
            planner.copy_in(Pass::new(source, to, Scaling::None), state);
        });
    }

    pub fn copy_out(&mut self, pass: Pass, state: View) {
        self.run(|batch| batch.copy(pass, true, state));
    }

    pub fn report(&mut self, state: View, status: View) {
        self.run(|batch| batch.status(state, None, status));
    }

    pub fn elementwise(&mut self, op: Elementwise, operands: &[View], result: View) {
        if !result.is_empty() {
            self.run(|batch| batch.elementwise(op, operands, result));
        }
    }

    /// The result of a routine whose input has no entries.
    pub fn zeros(&mut self, result: View, status: View) {
        if !result.is_empty() {
            let state = self.state(0);
            self.fill(result, Band::NONE, state);
        }
        self.succeed(status);
    }

    /// Adds steps that factor a panel, with the scratch that it needs if it is very tall.
    pub fn with_exchange(&mut self, panel: View, steps: impl FnOnce(&mut Self, Option<View>)) {
        self.with_scratch_scope(|planner| {
            let shape = planner.batch.exchange(panel.rows);
            let exchange = shape.map(|(rows, cols)| planner.matrix(rows, cols));
            steps(planner, exchange);
        });
    }

    /// Adds the launches, for the members from `start` on. `bindings` are those of the arguments, and then of the
    /// scratch.
    pub(super) fn launch(self, builder: &mut Builder, start: u32, bindings: &[Binding]) {
        for (launch, [batch, blocks]) in self.queued {
            let members_of = |groups, first_group, count_at, skipped| {
                let chunk = start..start + batch / blocks;
                Some(Members { chunk, blocks, groups, first_group, count_at, skipped })
            };
            match launch {
                Queued::Step(step) => {
                    for run in builder.runs(&step.kernel, step.work, step.groups.count(batch)) {
                        let bound = step.buffers.iter().map(|&buffer| bindings[buffer].clone());
                        let (first, groups) = (run.start as u32, run.count() as u32);
                        let bound = (1..).zip(bound).collect();
                        builder
                            .launch(&step.kernel, &step.params(first), bound, (groups, step.work))
                            .members = members_of(step.groups, first, step.count_at(), 0);
                    }
                }
                Queued::Whole(whole, views, params) => {
                    let (DenseKernel { kernel, members, .. }, work) = (&whole, whole.work());
                    let mut bound = Vec::new();
                    for (number, view) in (1..).zip(&views) {
                        let binding = view.map(|view| bindings[view.buffer].clone());
                        bound.push((number, binding.unwrap_or_else(|| builder.scratch(16))));
                    }
                    let groups = batch.div_ceil(*members);
                    for run in builder.runs(kernel, work, groups.into()) {
                        let (first, groups) = (run.start as u32 * members, run.count() as u32);
                        let count = (batch - first).min(groups.saturating_mul(*members));
                        let mut starts = [0; 8];
                        for (start, view) in starts.iter_mut().zip(&views) {
                            *start = view.map_or(0, |view| view.from_member(first).start);
                        }
                        let outer = views
                            .iter()
                            .flatten()
                            .flat_map(|view| view.from_member(first).outer.params());
                        let params =
                            [&starts[..], &[count, 0], &Vec::from_iter(outer), &params].concat();
                        builder.launch(kernel, &params, bound.clone(), (groups, work)).members =
                            members_of(
                                Groups::of(1, *members),
                                first / members,
                                starts.len(),
                                first,
                            );
                    }
                }
            }
        }
    }
}

/// Where to cut `len` rows or columns in two, at a multiple of `unit`.
pub fn middle(len: u32, unit: u32) -> u32 {
    len.div_ceil(2).next_multiple_of(unit)
}
