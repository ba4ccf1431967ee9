//! The steps of which routines for large matrices are made. Each is a kernel of `wgsl/blocked`, with
//! its parameters and the number of its workgroups.

mod condensed;
mod divide;
mod elementwise;
mod jacobi;
mod least_squares;
mod norms;
mod panels;
mod partitions;
mod passes;
mod products;
mod tall;

use minijinja::Value;

pub use condensed::Sweeps;
pub use divide::{Leaves, Merge};
pub use elementwise::Elementwise;
pub use jacobi::Round;
pub use least_squares::{Basis, LeastNorm};
pub use norms::Fold;
pub use partitions::Links;
pub use passes::{Band, Pass, Scaling, Source};
pub use products::{Kind, Product, Update};
pub use tall::{TallFit, TallReport, TallSolution};

use crate::tuning::blocked as tuning;
pub use crate::tuning::blocked::PANEL;
pub use crate::tuning::tall::TallUse;
use crate::{Kernel, Scalar, Target, View};

/// The words of a member's state that all routines have, as `shared/member_state.wgsl` lists them.
pub const STATE_WORDS: u32 = 6;

/// The members that steps work on.
#[derive(Clone, Copy, Debug)]
#[expect(missing_docs)]
pub struct Batch<'a> {
    pub target: &'a Target,
    pub scalar: Scalar,
    pub count: u32,
}

/// How many workgroups some members take. They come in the order of the members.
#[derive(Clone, Copy, Debug)]
pub struct Groups {
    /// The items of work that a member has.
    pub items: u32,
    /// Those that go together,
    pub together: u32,
    /// in so many workgroups.
    pub strips: u32,
}

impl Groups {
    /// With one workgroup for the items that go together.
    pub fn of(items: u32, together: u32) -> Self {
        Self { items, together, strips: 1 }
    }

    /// For so many members.
    pub fn count(self, members: u32) -> u64 {
        let items = u64::from(members) * u64::from(self.items);
        items.div_ceil(self.together.into()) * u64::from(self.strips)
    }
}

/// A kernel, and all that its dispatches need.
#[derive(Clone, Debug)]
pub struct Step {
    /// The kernel. Binding 0 is its `Params`, as `shared/views.wgsl` declares them.
    pub kernel: Kernel,
    /// The buffers of its views that are bindings 1, 2, …
    pub buffers: Vec<usize>,
    /// The workgroups.
    pub groups: Groups,
    /// About how many multiplications each of them does.
    pub work: u64,
    params: Vec<u32>,
    first_group_at: usize,
}

impl Step {
    /// The place of the number of members among its parameters.
    pub fn count_at(&self) -> usize {
        self.first_group_at + 1
    }

    /// The parameters of a dispatch that begins with this workgroup.
    pub fn params(&self, first_group: u32) -> Vec<u32> {
        let mut params = self.params.clone();
        params[self.first_group_at] = first_group;
        params
    }
}

/// Builds a step.
struct Builder {
    kernel: Kernel,
    count: u32,
    size: u32,
    /// Each with whether it is written.
    operands: Vec<(&'static str, View, bool)>,
    numbers: Vec<(&'static str, u32)>,
    /// Whether its operands of f32 are bound, and seen, as packs of four.
    in_packs: bool,
}

impl Batch<'_> {
    /// The same members, for steps on real operands alone.
    #[must_use]
    pub fn real(self) -> Self {
        Self { scalar: self.scalar.real(), ..self }
    }

    /// The order of a triangle that one step solves with or factors, and so of a block of reflectors.
    pub fn triangle(self) -> u32 {
        tuning::triangle(self.target, self.scalar)
    }

    fn builder(self, template: &'static str, size: u32) -> Builder {
        let kernel = Kernel::new(template, self.scalar).with("size", size);
        Builder {
            kernel,
            count: self.count,
            size,
            operands: Vec::new(),
            numbers: Vec::new(),
            in_packs: false,
        }
    }

    /// For a kernel whose lanes work apart.
    fn flat(self, template: &'static str) -> Builder {
        self.builder(template, tuning::size(self.target))
    }
}

impl Builder {
    fn operand(
        mut self,
        name: &'static str,
        view: impl Into<Option<View>>,
        is_written: bool,
    ) -> Self {
        self.operands.extend(view.into().map(|view| (name, view, is_written)));
        self
    }

    fn read(self, name: &'static str, view: impl Into<Option<View>>) -> Self {
        self.operand(name, view, false)
    }

    fn write(self, name: &'static str, view: impl Into<Option<View>>) -> Self {
        self.operand(name, view, true)
    }

    /// A parameter.
    fn number(mut self, name: &'static str, value: impl Into<u32>) -> Self {
        self.numbers.push((name, value.into()));
        self
    }

    /// The number of `shared/number.wgsl`.
    fn float(self, scalar: Scalar, value: f64) -> Self {
        let [low, high] = scalar.words_of(value);
        self.number("low_word", low).number("high_word", high)
    }

    /// A value of the template.
    fn with(self, name: &'static str, value: impl Into<Value>) -> Self {
        Self { kernel: self.kernel.with(name, value), ..self }
    }

    /// A value of the template that is the name of an enum's variant.
    fn named(self, name: &'static str, variant: impl std::fmt::Debug) -> Self {
        self.with(name, format!("{variant:?}"))
    }

    fn within(self, target: &Target, registers: u32) -> Self {
        Self { kernel: self.kernel.within(target, registers), ..self }
    }

    fn tuned(self, answer: impl std::fmt::Debug) -> Self {
        Self { kernel: self.kernel.tuned(answer), ..self }
    }

    /// With this many lanes for each member, each of which does so much work.
    fn lanes(self, lanes: u32, work: u32) -> Step {
        let size = self.size;
        self.finish(Groups::of(lanes, size), u64::from(size) * u64::from(work))
    }

    /// With this many workgroups for each member.
    fn groups(self, groups: u32, work: u64) -> Step {
        self.finish(Groups::of(groups, 1), work)
    }

    fn finish(self, groups: Groups, work: u64) -> Step {
        let Self { kernel, count, operands, mut numbers, in_packs, .. } = self;
        if kernel.is_complex() {
            let flags = operands.iter().rev().map(|(_, view, _)| u32::from(view.conjugated));
            numbers.push(("conjugated", flags.fold(0, |bits, flag| 2 * bits + flag)));
        }
        let mut buffers: Vec<(usize, Scalar, bool)> = Vec::new();
        let (mut params, mut places) = (Vec::new(), Vec::new());
        for &(name, view, written) in &operands {
            let place =
                buffers.iter().position(|known| known.0 == view.buffer).unwrap_or_else(|| {
                    buffers.push((view.buffer, view.scalar, false));
                    buffers.len() - 1
                });
            assert_eq!(buffers[place].1, view.scalar, "a binding has one type");
            buffers[place].2 |= written;
            places.push(vec![Value::from(name), place.into(), view.outer.count().into()]);
            params.push(view.start);
            params.extend(view.strides.map(|stride| stride as u32));
        }
        let first_group_at = params.len();
        params.extend([0, count, 0]);
        params.extend(operands.iter().flat_map(|(_, view, _)| view.outer.params()));
        params.extend(numbers.iter().map(|number| number.1));
        let element = |scalar| match scalar {
            Scalar::F32 if in_packs => Value::from("vec4<f32>"),
            _ => scalar.into(),
        };
        let declared =
            buffers.iter().map(|&(_, scalar, written)| vec![element(scalar), written.into()]);
        let kernel = (kernel.with("operands", places).with("buffers", Vec::from_iter(declared)))
            .with("numbers", Vec::from_iter(numbers.iter().map(|number| number.0)));
        let buffers = buffers.iter().map(|buffer| buffer.0).collect();
        Step { kernel, buffers, groups, work, params, first_group_at }
    }
}
