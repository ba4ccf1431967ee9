//! `manymat qr`

use manymat::{Array, QrMode, Real, check};

use crate::args::{self, Mode};
use crate::backend;
use crate::error::Result;
use crate::input::{self, Matrices};
use crate::output::{Number, Output};
use crate::report::Report;
use crate::verdict::Verdict;

pub fn run(args: &args::Qr) -> Result<Report> {
    match input::matrices(&args.a, args.common.dtype)? {
        Matrices::F32(a) => factor(&a, args),
        Matrices::F64(a) => factor(&a, args),
    }
}

fn factor<T: Real + Number>(a: &Array<T>, args: &args::Qr) -> Result<Report> {
    let mode = if args.mode == Mode::Complete { QrMode::Complete } else { QrMode::Reduced };
    let (wants_q, wants_check) = (args.mode != Mode::R, args.common.check);
    let ((q, r, status), place) = backend::run(args.common.backend, |context| {
        let qr = context.qr(a)?;
        // R alone cannot be judged, so the check needs Q too.
        let q = (wants_q || wants_check).then(|| qr.q(mode)?.matrices.read_blocking());
        Ok((q.transpose()?, qr.r(mode)?.read_blocking()?, qr.status().read_blocking()?))
    })?;
    let ratios = q.as_ref().filter(|_| wants_check).map(|q| check::qr(a, q, &r)).transpose()?;
    let verdict = ratios.map(|ratios| Verdict::of_ratios(&ratios, &status));

    let q = q.filter(|_| wants_q).map(|q| Output::new("q", q));
    let results = q.into_iter().chain([Output::new("r", r)]);
    let mut report = Report::dense("qr", T::DTYPE, a.shape(), place, results, status);
    report.verdict = verdict;
    Ok(report)
}
