//! What `--check` finds.

use std::ops::Range;

use manymat::check::Ratios;
use manymat::{Array, Dtype, Real, Reduction};
use serde_json::{Value, json};

use crate::preview::count;

pub struct Verdict {
    checked: usize,
    failed: usize,
    /// The first member or entry that failed.
    first: Option<usize>,
    /// The largest residual and orthogonality ratios and their limit; `None` for a reduction.
    ratios: Option<[f64; 3]>,
}

impl Verdict {
    /// Judges the members whose status is 0. The others have been reported as failed already.
    pub fn of_ratios(ratios: &[Ratios], status: &Array<i32>) -> Self {
        let judged = || ratios.iter().enumerate().filter(|&(at, _)| status.data()[at] == 0);
        let largest = |ratio: fn(&Ratios) -> f64| {
            let ratios = judged().map(|(_, ratios)| ratio(ratios));
            ratios.fold(0.0, |max, ratio| if ratio > max || ratio.is_nan() { ratio } else { max })
        };
        Self {
            ratios: Some([
                largest(|r| r.residual),
                largest(|r| r.orthogonality),
                largest(|r| r.limit),
            ]),
            ..Self::tally(judged().map(|(at, ratios)| (at, ratios.passed())))
        }
    }

    /// Compares a reduction with the CPU's. `bound(at, expected)` is what rounding explains.
    pub fn of_comparison<T: Copy + Into<f64>>(
        actual: &Array<T>,
        expected: &Array<T>,
        bound: impl Fn(usize, f64) -> f64,
    ) -> Self {
        let pairs = actual.data().iter().zip(expected.data()).enumerate();
        Self::tally(pairs.map(|(at, (&actual, &expected))| {
            let (actual, expected): (f64, f64) = (actual.into(), expected.into());
            let same = actual == expected || actual.is_nan() && expected.is_nan();
            let distance = (actual - expected).abs();
            (at, same || distance.is_finite() && distance <= bound(at, expected))
        }))
    }

    fn tally(outcomes: impl Iterator<Item = (usize, bool)>) -> Self {
        let mut verdict = Self { checked: 0, failed: 0, first: None, ratios: None };
        for (at, passed) in outcomes {
            verdict.checked += 1;
            if !passed {
                verdict.failed += 1;
                verdict.first.get_or_insert(at);
            }
        }
        verdict
    }

    pub fn passed(&self) -> bool {
        self.failed == 0
    }

    pub fn summary(&self) -> String {
        let Self { checked, failed, first, ratios } = *self;
        let (one, many) =
            if ratios.is_some() { ("matrix", "matrices") } else { ("result", "results") };
        let all = count(checked, one, many);
        let outcome = match first {
            None if checked == 0 => return "nothing to check".into(),
            None => format!("passed for {all}"),
            Some(first) => format!("FAILED for {failed} of {all}, first at index {first}"),
        };
        match ratios {
            Some([residual, orthogonality, limit]) => format!(
                "{outcome}: residual {residual:.2} and orthogonality {orthogonality:.2} at worst \
                 (LAPACK's limit is {limit})"
            ),
            None => format!("{outcome}, against the CPU back end"),
        }
    }

    pub fn json(&self) -> Value {
        let mut value = json!({
            "passed": self.passed(), "against": "cpu", "checked": self.checked, "failed": self.failed,
        });
        if let Some([residual, orthogonality, limit]) = self.ratios {
            value["against"] = "residuals".into();
            value["residual"] = residual.into();
            value["orthogonality"] = orthogonality.into();
            value["limit"] = limit.into();
        }
        value
    }
}

/// How far apart two correct reductions of one column's `rows` can be.
pub fn rounding_bound(
    reduction: Reduction,
    dtype: Dtype,
    rows: Range<usize>,
    value: impl Fn(usize) -> f64,
    expected: f64,
) -> f64 {
    // A GPU may flush a result under the least normal number to zero.
    let (epsilon, least) = match dtype {
        Dtype::F32 => (<f32 as Real>::EPSILON, f32::MIN_POSITIVE.into()),
        Dtype::F64 => (f64::EPSILON, f64::MIN_POSITIVE),
        _ => return 0.0,
    };
    let len = rows.len() as f64;
    // Pairwise summation over serial runs of 16, on both sides.
    let depth = len.min(16.0 + len.log2());
    let sum_bound = || depth * rows.map(|row| epsilon * value(row).abs()).sum::<f64>();
    match reduction {
        Reduction::Sum => sum_bound() + least,
        Reduction::Mean => sum_bound() / len + least,
        Reduction::Prod => len * epsilon * expected.abs() + least,
        _ => 0.0,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn passes(actual: f64, expected: f64, bound: f64) -> bool {
        let [actual, expected] = [actual, expected].map(|x| Array::new([1], vec![x]).unwrap());
        Verdict::of_comparison(&actual, &expected, |_, _| bound).passed()
    }

    #[test]
    fn no_bound_excuses_a_nan_or_an_infinity_on_one_side() {
        for odd in [f64::NAN, f64::INFINITY] {
            assert!(passes(odd, odd, 0.0));
            assert!(!passes(odd, 1.0, f64::INFINITY) && !passes(1.0, odd, f64::INFINITY));
        }
    }

    #[test]
    fn the_bound_admits_rounding_but_not_a_lost_term() {
        let bound = |reduction, dtype| rounding_bound(reduction, dtype, 0..1000, |_| 1.0, 1000.0);
        assert!(passes(1000.0001, 1000.0, bound(Reduction::Sum, Dtype::F32)));
        assert!(!passes(999.0, 1000.0, bound(Reduction::Sum, Dtype::F32)));
        assert!(!passes(0.999, 1.0, bound(Reduction::Mean, Dtype::F32)));
        assert!(!passes(1000.0001, 1000.0, bound(Reduction::Sum, Dtype::F64)));
        assert_eq!(bound(Reduction::Max, Dtype::F32), 0.0);
        assert_eq!(bound(Reduction::Sum, Dtype::I32), 0.0);
    }
}
