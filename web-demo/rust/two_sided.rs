//! The SVD, and the reductions to condensed forms.

use manymat::QrMode;

use crate::arguments::Arguments;
use crate::error::Result;
use crate::routines::Work;
use crate::tensor::Float;

pub fn svd<T: Float>(arguments: &mut Arguments) -> Result<Work> {
    let (a, values_only) = (arguments.floats::<T>("a")?, arguments.flag("valuesOnly")?);
    Ok(Box::new(move |context| {
        if values_only {
            let alone = context.svdvals(&a)?;
            return Ok(vec![("s", alone.values.into()), ("status", alone.status.into())]);
        }
        let svd = context.svd(&a)?;
        Ok(vec![
            ("u", svd.u.into()),
            ("s", svd.values.into()),
            ("vh", svd.vh.into()),
            ("status", svd.status.into()),
        ])
    }))
}

pub fn tridiagonal<T: Float>(arguments: &mut Arguments) -> Result<Work> {
    let (a, triangle) = (arguments.floats::<T>("a")?, arguments.triangle()?);
    let with_q = arguments.choice("mode", &[("complete", true), ("band", false)])?.unwrap_or(true);
    Ok(Box::new(move |context| {
        let reduced = context.tridiagonal(&a, triangle)?;
        let mut results = vec![
            ("diagonal", reduced.diagonal().clone().into()),
            ("offDiagonal", reduced.off_diagonal().clone().into()),
            ("status", reduced.status().clone().into()),
        ];
        if with_q {
            results.push(("q", reduced.q()?.matrices.into()));
        }
        Ok(results)
    }))
}

pub fn bidiagonal<T: Float>(arguments: &mut Arguments) -> Result<Work> {
    let a = arguments.floats::<T>("a")?;
    let modes =
        [("reduced", Some(QrMode::Reduced)), ("complete", Some(QrMode::Complete)), ("band", None)];
    let mode = arguments.choice("mode", &modes)?.unwrap_or(modes[0].1);
    Ok(Box::new(move |context| {
        let reduced = context.bidiagonal(&a)?;
        let mut results = vec![
            ("diagonal", reduced.diagonal().clone().into()),
            ("offDiagonal", reduced.off_diagonal().clone().into()),
            ("status", reduced.status().clone().into()),
        ];
        if let Some(mode) = mode {
            results.push(("q", reduced.q(mode)?.matrices.into()));
            results.push(("ph", reduced.ph(mode)?.matrices.into()));
        }
        Ok(results)
    }))
}
