//! Runs a call on two sides, for a sample of its members, and has the routine judge those.

use std::cell::OnceCell;

use super::call::{Call, Results};
use super::dry_run::Shapes;
use super::info::{InputInfo, InputKind};
use crate::backend::{Broadcast, Context};
use crate::data::array::split_matrices;
use crate::error::{ensure, error};
use crate::field::Field;
use crate::judge::findings::{Judge, judge_all};
use crate::judge::member::{Found, Member};
use crate::judge::ratios::{COPIES, Ratios, for_members, serving};
use crate::judge::report::Report;
use crate::matrix::Matrix;
use crate::{AnyArray, Array, Element, Result, Scalar, memory, with_array};

/// One side of a check: a [`&Context`](Context) to compute it on, or results at hand.
pub struct Contender<'a, R>(Origin<'a, R>);

enum Origin<'a, R> {
    Computed(&'a Context),
    Given(&'a str, &'a R),
}

impl<'a, R> Contender<'a, R> {
    /// Results for the whole batch, from anywhere, with the name that the report gives them.
    pub fn given(name: &'a str, results: &'a R) -> Self {
        Self(Origin::Given(name, results))
    }

    /// Its name, and its results from one of the two functions.
    pub(crate) fn results(
        self,
        compute: impl FnOnce(&Context) -> Result<R>,
        take: impl FnOnce(&R) -> Result<R>,
    ) -> Result<(String, R)> {
        Ok(match self.0 {
            Origin::Computed(context) => (context.backend().into(), compute(context)?),
            Origin::Given(name, results) => (name.into(), take(results)?),
        })
    }
}

impl<'a> Contender<'a, Results> {
    /// The side of one result.
    pub(crate) fn of<T: Element>(&self, result: &str) -> Result<Contender<'a, Array<T>>> {
        Ok(match self.0 {
            Origin::Computed(context) => context.into(),
            Origin::Given(name, results) => {
                let array = results
                    .get(result)
                    .ok_or_else(|| error!(Input, "the results of {name} lack {result}"))?;
                Contender::given(name, array.typed()?)
            }
        })
    }
}

impl<'a, R> From<&'a Context> for Contender<'a, R> {
    fn from(context: &'a Context) -> Self {
        Self(Origin::Computed(context))
    }
}

/// How to check. By default every member is checked.
#[derive(Clone, Copy, Debug, Default)]
pub struct CrossCheck {
    sample: Option<usize>,
}

impl CrossCheck {
    /// A check of every member.
    pub fn new() -> Self {
        Self::default()
    }

    /// Computes and checks this many matrices, and at least one, spread over the batch from the first to the
    /// last, and the same ones each time. Reductions and sparse products are always checked whole.
    #[must_use]
    pub fn sample(mut self, members: usize) -> Self {
        self.sample = Some(members.max(1));
        self
    }

    /// Checks two sides' results of any call on these inputs. Given results are those of
    /// [`Call::compute_all`]. The second side runs without options that loosen, and the limits hold
    /// whatever those are.
    pub fn call<'a>(
        &self,
        call: &Call,
        inputs: &[&AnyArray],
        first: impl Into<Contender<'a, Results>>,
        second: impl Into<Contender<'a, Results>>,
    ) -> Result<Report> {
        call.validate(inputs.iter().map(|input| input.dtype()))?;
        ensure!(
            call.segments().ok().is_none_or(crate::Segments::are_on_host),
            Input,
            "a cross-check takes segments from slices, not from tensors"
        );
        (call.routine.cross_check)(*self, call, inputs, [first.into(), second.into()])
    }

    /// The same on one typed array.
    pub(crate) fn typed<'a, T: Scalar>(
        &self,
        call: &Call,
        a: &Array<T>,
        sides: [Contender<'a, Results>; 2],
    ) -> Result<Report> {
        let [first, second] = sides;
        self.call(call, &[&a.try_map(|&x| x)?.into()], first, second)
    }

    /// Checks a routine on matrices, whose members `judge` judges.
    pub(super) fn members<T: Scalar>(
        &self,
        call: &Call,
        inputs: &[&AnyArray],
        [first, second]: [Contender<Results>; 2],
        judge: fn(&Call, &Member<T>, &mut Judge),
    ) -> Result<Report> {
        let shapes = call.complete().shapes_for(inputs)?;
        let dims = &shapes["status"].1;
        let sample = self.members_in(dims)?;
        let sampled =
            |input: &&AnyArray| sample.serving(split_matrices(input.shape())?.0, dims)?.of(input);
        let inputs = inputs.iter().map(sampled).collect::<Result<Vec<_>>>()?;
        let inputs = Vec::from_iter(&inputs);
        let take = |all: &Results| {
            call.expect_shapes(all, &shapes)?;
            shapes.iter().map(|(name, _)| Ok((name, sample.of(&all[name])?))).collect()
        };
        let side = |contender: Contender<Results>, call: &Call| {
            let (name, results) =
                contender.results(|context| call.compute_all(context, &inputs), take)?;
            call.ratios(&inputs, &results).map(|ratios| (name, results, ratios))
        };
        let loosens = |name, _| {
            call.info().options.iter().any(|option| option.name == name && option.loosens)
        };
        let sides = [side(first, call)?, side(second, &call.without(loosens).complete())?];

        let inputs =
            inputs.iter().map(|input| input.typed()).collect::<Result<Vec<&Array<T>>>>()?;
        let judge_member = |at: usize, findings: &mut Judge| {
            let sides = sides.each_ref().map(|(_, results, ratios)| {
                let status =
                    results["status"].typed::<i32>().expect("it has been checked").data()[at];
                Found { results, at, status, ratios: ratios.get(at).copied() }
            });
            let read = |(a, input): (&&Array<T>, &InputInfo)| {
                as_read(call, input.kind, serving(a, &[sample.members.len()], at))
            };
            let inputs = Vec::from_iter(inputs.iter().zip(call.info().inputs).map(read));
            judge(
                call,
                &Member { inputs, sides, cause: call.info().cause, reference: OnceCell::new() },
                findings,
            );
        };
        let results =
            sides.iter().flat_map(|side| side.1.iter()).filter_map(|(_, array)| array.typed().ok());
        let (arrays, count) =
            (Vec::from_iter(inputs.iter().copied().chain(results)), sample.members.len());
        let tally = judge_all(count, &arrays, |at| sample.members[at], judge_member)?;
        Ok(tally.report(sides.map(|(name, ..)| name), count))
    }

    fn members_in(&self, dims: &[usize]) -> Result<Sample> {
        let batch = dims.iter().product::<usize>();
        let len = self.sample.map_or(batch, |len| len.min(batch));
        // One member of each stretch, at a place that varies, so that no period of lanes hides.
        let member = |at: usize| {
            let [start, end] =
                [at, at + 1].map(|at| (at as u128 * batch as u128 / len as u128) as usize);
            let shift = (at as f64 * std::f64::consts::GOLDEN_RATIO).fract() * (end - start) as f64;
            if at + 1 == len { end - 1 } else { start + shift as usize }
        };
        memory::probe::<usize>(len)?;
        Ok(Sample { rank: dims.len(), members: (0..len).map(member).collect() })
    }
}

impl Call<'_> {
    /// As [`shapes`](Self::shapes), for inputs of one type.
    pub(crate) fn shapes_for(&self, inputs: &[&AnyArray]) -> Result<Shapes> {
        self.shapes(inputs[0].dtype(), &Vec::from_iter(inputs.iter().map(|input| input.shape())))
    }

    pub(crate) fn expect_shapes(&self, results: &Results, shapes: &Shapes) -> Result<()> {
        for (name, (dtype, shape)) in shapes.iter() {
            let fits = results
                .get(name)
                .is_some_and(|array| array.dtype() == *dtype && array.shape() == shape);
            ensure!(
                fits,
                Input,
                "the results of {self} need {name} of {dtype} in the shape {shape:?}"
            );
        }
        Ok(())
    }

    /// The ratios that `judge` finds from each member's inputs, as far as they are read, and its results.
    pub(crate) fn ratios_by_member<T: Scalar>(
        &self,
        inputs: &[&Array<T>],
        results: &Results,
        judge: impl Fn(&[Matrix<T::Wide>], &Found) -> Ratios + Send + Sync,
    ) -> Result<Vec<Ratios>> {
        let shapes =
            self.complete().shapes(T::DTYPE, &Vec::from_iter(inputs.iter().map(|a| a.shape())))?;
        self.expect_shapes(results, &shapes)?;
        let dims = &shapes["status"].1;
        // A result may be far larger than the inputs, as the P of a wide matrix is.
        let entries =
            shapes.iter().map(|(_, (_, shape))| shape[dims.len()..].iter().product::<usize>());
        memory::probe_members(
            T::DTYPE,
            dims.iter().product(),
            2 * COPIES * entries.sum::<usize>(),
            0,
        )?;
        for_members(dims, &inputs.repeat(2), |at| {
            let read = |(a, input): (&&Array<T>, &InputInfo)| {
                as_read(self, input.kind, serving(a, dims, at))
            };
            let inputs = Vec::from_iter(inputs.iter().zip(self.info().inputs).map(read));
            judge(&inputs, &Found { results, at, status: 0, ratios: None })
        })
    }
}

/// An input, as far as the call reads it.
fn as_read<F: Field>(call: &Call, kind: InputKind, a: Matrix<F>) -> Matrix<F> {
    match kind {
        InputKind::Hermitian | InputKind::Definite => {
            Matrix::symmetric(&a.entries, a.rows, call.triangle())
        }
        InputKind::Triangular => a.triangle(call.triangle(), call.has("unit_diagonal", true)),
        _ => a,
    }
}

/// The members that are checked, of a batch with so many dimensions.
struct Sample {
    rank: usize,
    members: Vec<usize>,
}

impl Sample {
    /// The members that serve these, of an input with its `own` batch shape. A single one stays single.
    fn serving(&self, own: &[usize], dims: &[usize]) -> Result<Self> {
        memory::probe::<usize>(self.members.len())?;
        let broadcast = Broadcast::new(own, dims);
        let members = self.members.iter().map(|&index| broadcast.member(index));
        let members = if broadcast.stored() == 1 { vec![0] } else { members.collect() };
        Ok(Self { rank: own.len(), members })
    }

    /// These members of an array, as a batch of one dimension.
    fn of(&self, array: &AnyArray) -> Result<AnyArray> {
        with_array!(array, array => self.of_typed(array).map(AnyArray::from))
    }

    fn of_typed<T: Element>(&self, array: &Array<T>) -> Result<Array<T>> {
        let inner = &array.shape()[self.rank..];
        let len = inner.iter().product::<usize>();
        memory::probe::<T>(self.members.len() * len)?;
        let mut data = Vec::with_capacity(self.members.len() * len);
        self.members.iter().for_each(|member| data.extend(&array.data()[member * len..][..len]));
        Array::new([&[self.members.len()], inner].concat(), data)
    }
}
