//! How a routine is declared, and a call of it with its options.

use std::fmt;

#[cfg(feature = "cpu")]
use super::cross_check::{Contender, CrossCheck};
use super::info::{Info, InputKind, OptionKind, ResultInfo, Value};
use crate::backend::{AnyTensor, Context};
use crate::error::{ensure, error};
#[cfg(feature = "cpu")]
use crate::judge::{
    findings::Judge,
    member::{Found, Member},
    ratios::Ratios,
    report::Report,
};
use crate::{AnyArray, Dtype, Named, Pattern, QrMode, Result, Segments, Transpose, Triangle};
#[cfg(feature = "cpu")]
use crate::{Array, Scalar, for_scalar, matrix::Matrix};

/// A call's results on the host.
pub type Results = Named<AnyArray>;

/// All that front ends need of a routine. [`Routine::of`] makes it a value.
pub(crate) trait Declaration {
    const INFO: Info;

    /// Queues the work, and gives those results that the call has, in order. There is a tensor for each
    /// input that is an array.
    fn run(context: &Context, call: &Call, inputs: &[&AnyTensor]) -> Result<Vec<AnyTensor>>;
}

/// How a routine's results are checked.
#[cfg(feature = "cpu")]
pub(crate) trait Checked: Declaration + Sized {
    /// Each member's, from results of which none is left out. None, if the routine has no residuals.
    fn ratios<T: Scalar>(
        _call: &Call,
        _inputs: &[&Array<T>],
        _results: &Results,
    ) -> Result<Vec<Ratios>> {
        Ok(Vec::new())
    }

    /// Judges two sides' results for one member: by default as solutions.
    fn judge<T: Scalar>(_call: &Call, member: &Member<T>, judge: &mut Judge) {
        member.judge_solution(judge, &member.rules(|a, b| b / a));
    }

    /// By default, member by member with the two functions above.
    fn cross_check(
        check: CrossCheck,
        call: &Call,
        inputs: &[&AnyArray],
        sides: [Contender<Results>; 2],
    ) -> Result<Report> {
        for_scalar!(inputs[0].dtype(), T => check.members(call, inputs, sides, Self::judge::<T>))
    }
}

/// The usual way to be [`Checked`]: each side's results for a member are judged by their own ratios.
#[cfg(feature = "cpu")]
pub(crate) trait ByMember: Declaration {
    /// From the member's inputs, as far as they are read. The call has been validated.
    fn member_ratios<T: Scalar>(call: &Call, inputs: &[Matrix<T::Wide>], found: &Found) -> Ratios;

    /// Whether the inputs explain a failure. An overflow that the other side comes near needs no explanation.
    fn explains<T: Scalar>(_call: &Call, _member: &Member<T>, _status: i32) -> bool {
        false
    }
}

#[cfg(feature = "cpu")]
impl<D: ByMember> Checked for D {
    fn ratios<T: Scalar>(
        call: &Call,
        inputs: &[&Array<T>],
        results: &Results,
    ) -> Result<Vec<Ratios>> {
        call.ratios_by_member(inputs, results, |inputs, found| {
            D::member_ratios::<T>(call, inputs, found)
        })
    }

    fn judge<T: Scalar>(call: &Call, member: &Member<T>, judge: &mut Judge) {
        member.judge_each(judge, |status| D::explains(call, member, status));
    }
}

/// One of [`routines::ALL`](crate::routines::ALL).
#[allow(clippy::type_complexity)]
pub struct Routine {
    /// Its description.
    pub info: Info,
    run: fn(&Context, &Call, &[&AnyTensor]) -> Result<Vec<AnyTensor>>,
    #[cfg(feature = "cpu")]
    ratios: fn(&Call, &[&AnyArray], &Results) -> Result<Vec<Ratios>>,
    #[cfg(feature = "cpu")]
    pub(super) cross_check:
        fn(CrossCheck, &Call, &[&AnyArray], [Contender<Results>; 2]) -> Result<Report>,
}

impl Routine {
    #[cfg(not(feature = "cpu"))]
    pub(crate) const fn of<D: Declaration>() -> Self {
        Self { info: D::INFO, run: D::run }
    }

    #[cfg(feature = "cpu")]
    pub(crate) const fn of<D: Checked>() -> Self {
        let ratios = |call: &Call, inputs: &[&AnyArray], results: &Results| {
            for_scalar!(inputs[0].dtype(), T => {
                let inputs = inputs.iter().map(|input| input.typed::<T>());
                D::ratios(call, &inputs.collect::<Result<Vec<_>>>()?, results)
            })
        };
        Self { info: D::INFO, run: D::run, ratios, cross_check: D::cross_check }
    }

    /// A call with the default options.
    pub fn call(&'static self) -> Call<'static> {
        Call {
            routine: self,
            options: Named::from_iter([]),
            statistics: false,
            segments: None,
            pattern: None,
        }
    }

    /// The call with the default options, and those in which one flag or word is another. If a word is
    /// required, there is one for each, and a required number is 3.
    pub fn variants(&'static self) -> Vec<Call<'static>> {
        let changes = self.info.options.iter().flat_map(|option| {
            let defaults = usize::from(!matches!(option.kind, OptionKind::Required(_)));
            let words = option.kind.words().iter().skip(defaults).map(|&word| Value::Word(word));
            let values = words.chain(match option.kind {
                OptionKind::Flag => Some(Value::Flag(true)),
                OptionKind::RequiredNumber => Some(Value::Number(3.0)),
                _ => None,
            });
            values.map(|value| Call {
                options: Named::from_iter([(option.name, value)]),
                ..self.call()
            })
        });
        [self.call()]
            .into_iter()
            .chain(changes)
            .filter(|call| call.missing_option().is_none())
            .collect()
    }
}

impl fmt::Debug for Routine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.info.name)
    }
}

/// A routine with its options. It shows as its name and those options that were set, as in `qr mode=r`.
#[derive(Clone, Debug)]
pub struct Call<'a> {
    pub(super) routine: &'static Routine,
    options: Named<Value>,
    statistics: bool,
    segments: Option<Segments<'a>>,
    pattern: Option<&'a Pattern>,
}

impl<'a> Call<'a> {
    /// The routine's description.
    pub fn info(&self) -> &'static Info {
        &self.routine.info
    }

    /// Sets an option. Fails unless the routine has it, and it takes such a value.
    pub fn with(mut self, name: &str, value: impl Into<Value>) -> Result<Self> {
        let (routine, value) = (self.info().name, value.into());
        let option = (self.info().options.iter().find(|option| option.name == name))
            .ok_or_else(|| error!(Input, "{routine} has no option {name}"))?;
        let fits = match (option.kind, value) {
            (kind, Value::Word(word)) => kind.words().contains(&word),
            (OptionKind::Flag, Value::Flag(_))
            | (OptionKind::Number | OptionKind::RequiredNumber, Value::Number(_))
            | (OptionKind::Count, Value::Count(_)) => true,
            _ => false,
        };
        ensure!(fits, Input, "the option {name} of {routine} takes {}, not {value}", option.kind);
        self.options.insert(option.name, value);
        Ok(self)
    }

    /// Also asks for the results that describe the work.
    #[must_use]
    pub fn with_statistics(self) -> Self {
        Self { statistics: true, ..self }
    }

    /// For a routine that has segments among its inputs.
    #[must_use]
    pub fn with_segments(self, segments: Segments<'a>) -> Self {
        Self { segments: Some(segments), ..self }
    }

    /// For a routine that has a sparse matrix among its inputs.
    #[must_use]
    pub fn with_pattern(self, pattern: &'a Pattern) -> Self {
        Self { pattern: Some(pattern), ..self }
    }

    /// An option's value, if it was set.
    pub fn option(&self, name: &str) -> Option<Value> {
        self.options.get(name).copied()
    }

    /// Those of [`with_segments`](Self::with_segments), or an error.
    pub fn segments(&self) -> Result<Segments<'a>> {
        self.segments.ok_or_else(|| error!(Input, "{} needs segments", self.info().name))
    }

    /// That of [`with_pattern`](Self::with_pattern), or an error.
    pub fn pattern(&self) -> Result<&'a Pattern> {
        self.pattern.ok_or_else(|| error!(Input, "{} needs a pattern", self.info().name))
    }

    /// The triangle of A that is read, if that is symmetric or Hermitian.
    pub fn hermitian_triangle(&self) -> Option<Triangle> {
        matches!(self.info().inputs[0].kind, InputKind::Hermitian | InputKind::Definite)
            .then(|| self.triangle())
    }

    /// Whether B may be vectors, which count as matrices of one column. The first result is then vectors.
    pub fn takes_vectors(&self) -> bool {
        self.info().inputs.last().is_some_and(|input| input.kind.takes_vectors())
            && self.transpose("transpose_b") == Transpose::No
    }

    /// Whether it refuses complex matrices, for which a rotation has no meaning.
    pub fn takes_only_reals(&self) -> bool {
        self.info().inputs[0].kind == InputKind::Points || self.has("proper", true)
    }

    /// The results that it gives.
    pub fn results(&self) -> impl Iterator<Item = &'static ResultInfo> {
        self.info().results.iter().filter(|result| {
            (self.statistics || !result.is_statistic)
                && result.absent_with.is_none_or(|(name, value)| self.option(name) != Some(value))
        })
    }

    /// Queues the work, as the routine's method of [`Context`] does. There is a tensor for each input that
    /// is an array.
    pub fn run(&self, context: &Context, inputs: &[&AnyTensor]) -> Result<Named<AnyTensor>> {
        inputs.iter().try_for_each(|input| context.expect_own(input))?;
        self.validate(inputs.iter().map(|input| input.dtype()))?;
        let results = (self.routine.run)(context, self, inputs)?;
        assert_eq!(results.len(), self.results().count(), "{self} gives what it declares");
        Ok(self.results().map(|result| result.name).zip(results).collect())
    }

    /// As [`compute`](Self::compute), and with the results that its options leave out from a second run.
    /// A check needs them.
    pub fn compute_all(&self, context: &Context, inputs: &[&AnyArray]) -> Result<Results> {
        let (own, complete) = (self.compute(context, inputs)?, self.complete());
        if complete.options == self.options {
            return Ok(own);
        }
        let mut all = complete.compute(context, inputs)?;
        own.into_iter().for_each(|(name, array)| all.insert(name, array));
        Ok(all)
    }

    /// LAPACK's test ratios of each member, from the results of [`compute_all`](Self::compute_all). There
    /// are none for a routine without residuals, such as a determinant or a reduction.
    #[cfg(feature = "cpu")]
    pub fn ratios(&self, inputs: &[&AnyArray], results: &Results) -> Result<Vec<Ratios>> {
        self.validate(inputs.iter().map(|input| input.dtype()))?;
        for ResultInfo { name, .. } in
            self.complete().results().filter(|result| !result.is_statistic)
        {
            ensure!(results.get(name).is_some(), Input, "the results of {self} lack {name}");
        }
        if self.info().is_dense() {
            (self.routine.ratios)(self, inputs, results)
        } else {
            Ok(Vec::new())
        }
    }

    /// Without the options that leave results out.
    pub fn complete(&self) -> Self {
        let omits = |name, value| {
            self.info().results.iter().any(|result| result.absent_with == Some((name, value)))
        };
        self.without(omits)
    }

    pub(super) fn without(&self, is_dropped: impl Fn(&'static str, Value) -> bool) -> Self {
        let options =
            self.options.clone().into_iter().filter(|&(name, value)| !is_dropped(name, value));
        Self { options: options.collect(), ..self.clone() }
    }

    fn missing_option(&self) -> Option<&'static str> {
        let required = self.info().options.iter().filter(|option| option.kind.is_required());
        required.map(|option| option.name).find(|name| self.option(name).is_none())
    }

    pub(super) fn validate(&self, dtypes: impl Iterator<Item = Dtype>) -> Result<()> {
        let (Info { name, inputs, .. }, dtypes) = (self.info(), Vec::from_iter(dtypes));
        let arrays = inputs.iter().filter(|input| input.kind != InputKind::Segments).count();
        let fewest = arrays - inputs.iter().filter(|input| input.is_optional).count();
        ensure!(
            (fewest..=arrays).contains(&dtypes.len()),
            Input,
            "{name} takes {arrays} arrays, not {}",
            dtypes.len()
        );
        ensure!(
            dtypes.iter().all(|&dtype| dtype == dtypes[0]),
            Input,
            "{name} takes arrays of one type, not {dtypes:?}"
        );
        let is_float = matches!(dtypes[0].real(), Dtype::F32 | Dtype::F64);
        ensure!(
            is_float || !self.info().is_dense(),
            Input,
            "{name} takes floats, not {}",
            dtypes[0]
        );
        ensure!(
            !(dtypes[0].is_complex() && self.takes_only_reals()),
            Input,
            "{self} takes real numbers, not {}",
            dtypes[0]
        );
        self.missing_option()
            .map_or(Ok(()), |option| Err(error!(Input, "{name} needs the option {option}")))
    }
}

/// The options as routines read them.
impl Call<'_> {
    pub(crate) fn has(&self, name: &str, value: impl Into<Value>) -> bool {
        self.option(name) == Some(value.into())
    }

    pub(crate) fn has_result(&self, name: &str) -> bool {
        self.results().any(|result| result.name == name)
    }

    pub(crate) fn number(&self, name: &str) -> Option<f64> {
        if let Some(Value::Number(number)) = self.option(name) { Some(number) } else { None }
    }

    pub(crate) fn word(&self, name: &str) -> Option<&'static str> {
        if let Some(Value::Word(word)) = self.option(name) { Some(word) } else { None }
    }

    pub(crate) fn count(&self, name: &str) -> Option<u32> {
        if let Some(Value::Count(count)) = self.option(name) { Some(count) } else { None }
    }

    pub(crate) fn triangle(&self) -> Triangle {
        if self.has("upper", true) { Triangle::Upper } else { Triangle::Lower }
    }

    pub(crate) fn mode(&self) -> QrMode {
        if self.has("mode", "complete") { QrMode::Complete } else { QrMode::Reduced }
    }

    pub(crate) fn transpose(&self, name: &str) -> Transpose {
        match self.option(name) {
            Some(Value::Word("yes")) => Transpose::Yes,
            Some(Value::Word("conjugate")) => Transpose::Conjugate,
            _ => Transpose::No,
        }
    }
}

impl fmt::Display for Call<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.info().name)?;
        self.options.iter().try_for_each(|(name, value)| write!(f, " {name}={value}"))
    }
}
