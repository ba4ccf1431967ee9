//! `manymat qr`

use manymat::{Array, QrMode, Real};
use manymat_vendor::Job;
use manymat_vendor::cross_check::{Contender, QrResults};

use crate::args::{self, Mode};
use crate::backend::Runner;
use crate::error::Result;
use crate::input::{self, Matrices};
use crate::output::{Number, Output};
use crate::report::Report;

pub fn run(args: &args::Qr) -> Result<Report> {
    match input::matrices(&args.a, args.common.dtype)? {
        Matrices::F32(a) => factor(&a, args),
        Matrices::F64(a) => factor(&a, args),
    }
}

fn factor<T: Real + Number>(a: &Array<T>, args: &args::Qr) -> Result<Report> {
    let mode = if args.mode == Mode::Complete { QrMode::Complete } else { QrMode::Reduced };
    let (wants_q, wants_check) = (args.mode != Mode::R, args.common.check);
    // R alone cannot be judged, so the check needs Q too.
    let forms_q = wants_q || wants_check;
    let runner = Runner::new(
        &args.common,
        if forms_q { Job::qr } else { Job::qr_factors }(T::DTYPE, a.shape()),
    );
    let ((q, r, status), place) = runner.run(|context| {
        let qr = context.qr(a)?;
        let q = forms_q.then(|| qr.q(mode)?.matrices.read_blocking()).transpose()?;
        Ok((q, qr.r(mode)?.read_blocking()?, qr.status().read_blocking()?))
    })?;
    let (q, r, status, verdict) = match q {
        Some(q) => {
            let results = QrResults::new(q, r, status);
            let ours = || Contender::given(place.backend.name(), &results);
            let verdict = runner.check(&place, |check, other| check.qr(a, ours(), other))?;
            (wants_q.then_some(results.q), results.r, results.status, verdict)
        }
        None => (None, r, status, None),
    };

    let q = q.map(|q| Output::new("q", q));
    let results = q.into_iter().chain([Output::new("r", r)]);
    let mut report = Report::dense("qr", T::DTYPE, a.shape(), place, results, status);
    report.verdict = verdict;
    Ok(report)
}
