//! A case's data on the device, and how to run and judge it.

use std::time::{Duration, Instant};

use manymat::plan::Limits;
use manymat::{Dtype, Result as Planned};
use manymat_vendor::peer::Cuda;

use crate::dense::Dense;
use crate::rig::{Rig, Run, Step};
use crate::samples::Spectrum;
use crate::segmented::Segmented;
use crate::sparse_transpose::Transposition;
use crate::{Result, sparse, sparse_analysis};

pub const DTYPES: [Dtype; 4] = [Dtype::F32, Dtype::F64, Dtype::C64, Dtype::C128];
pub const CPU: &str = "CPU back end";

/// Another implementation of a case, whose result has been checked.
pub struct Peer<'a> {
    pub name: String,
    /// Times this many runs.
    pub time: Box<dyn FnMut(usize) -> Result<Vec<Duration>> + 'a>,
}

impl<'a> Peer<'a> {
    /// The CPU back end, by the wall clock.
    pub fn cpu(run: impl Fn() -> Planned<()> + 'a) -> Self {
        let once = move || {
            let start = Instant::now();
            run().map(|()| start.elapsed())
        };
        Self {
            name: CPU.into(),
            time: Box::new(move |runs| (0..runs).map(|_| Ok(once()?)).collect()),
        }
    }

    pub fn is_cpu(&self) -> bool {
        self.name == CPU
    }
}

pub trait Workload: Send + Sync {
    /// The bytes that the routine must read and write.
    fn bytes(&self, rig: &Rig) -> Result<u64>;

    /// Our routine, as the library plans it within these limits.
    fn plan(&self, rig: &Rig, limits: &Limits) -> Planned<Vec<Step>>;

    /// Runs once on outputs full of NaN, and judges the first `members` results.
    fn check(&self, rig: &Rig, run: &Run, members: usize) -> Result<()>;

    /// The vendor's routines for this case, or else the CPU back end.
    fn peers<'a>(&'a self, cuda: Option<&'a Cuda>) -> Result<Vec<Peer<'a>>>;
}

/// Makes the data of a case such as `geqrf/f32/n32/b16384`, `lstsq/f64/m64n7/b1024/graded` or `sum/f32/power-law`.
pub fn workload(rig: &Rig, case: &str) -> Result<Box<dyn Workload>> {
    let parts: Vec<&str> = case.split('/').collect();
    Ok(match parts[..] {
        [routine @ ("sum" | "argmax" | "covariance"), "f32", pattern, ref more @ ..] => {
            Box::new(Segmented::new(rig, routine, pattern, more)?)
        }
        [routine, dtype @ ("f32" | "f64"), pattern, k] if routine.starts_with("csrmm") => {
            let new =
                if dtype == "f32" { sparse::workload::<f32> } else { sparse::workload::<f64> };
            new(rig, routine, pattern, number(k, "k")?)?
        }
        ["csr-prepare", "f32", pattern] => sparse_analysis::workload::<f32>(rig, pattern)?,
        ["csr-transpose", "f32", pattern] => Box::new(Transposition::new(rig, pattern)?),
        _ => Box::new(Dense::new(Shape::parse(case)?)?),
    })
}

/// What the name of a case on matrices says.
pub struct Shape<'a> {
    pub routine: &'a str,
    pub dtype: Dtype,
    pub batch: usize,
    pub sides: [usize; 2],
    pub spectrum: Spectrum,
}

impl<'a> Shape<'a> {
    pub fn parse(case: &'a str) -> Result<Self> {
        let unknown = || format!("no case is named {case}, and no listed name contains that");
        let [routine, dtype, sides, batch, ref more @ ..] = case.split('/').collect::<Vec<_>>()[..]
        else {
            Err(unknown())?
        };
        let dtype =
            DTYPES.into_iter().find(|known| known.to_string() == dtype).ok_or_else(unknown)?;
        let (m, n) = sides.split_at(sides.find('n').unwrap_or(0));
        let n = number(n, "n")?;
        let sides = [if m.is_empty() { n } else { number(m, "m")? }, n];
        let spectrum = match more {
            [] => Spectrum::Random,
            ["graded"] => Spectrum::Graded,
            ["low-rank"] => Spectrum::LowRank,
            _ => Err(unknown())?,
        };
        Ok(Self { routine, dtype, batch: number(batch, "b")?, sides, spectrum })
    }
}

/// The 32 of `n32`.
pub fn number(part: &str, prefix: &str) -> Result<usize> {
    let number =
        part.strip_prefix(prefix).and_then(|digits| digits.parse().ok()).filter(|&n| n > 0);
    Ok(number.ok_or_else(|| format!("expected {prefix} and a positive number, not {part}"))?)
}
