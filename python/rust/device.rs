//! Plans for arrays that are on a device of CUDA or HIP.

use std::ptr::with_exposed_provenance_mut;

use manymat::gpu::{Layout, SegmentLayout};
use manymat::registry::Value;
use manymat::routines::kabsch;
use manymat::{
    CovarianceOptions, Dtype, Error, ErrorKind, Extreme, Reduction, Result, for_real, for_reducible,
};
use manymat_vendor::Device;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::process::Process;
use crate::routine::{Routine, Spec};
use crate::{dtype_named, name_of, raise};

/// An executor's name, and the number of one of its devices.
type Place = (String, usize);

/// An array's shape, its strides in elements, and its address modulo 16.
type Strided = (Vec<usize>, Vec<isize>, usize);

#[pyclass(frozen, module = "manymat._native")]
pub struct Plan {
    device: Device,
    plan: manymat_vendor::Plan,
    /// The name of each array that a run is given, and how many bytes before its address the plan's begins.
    arrays: Vec<(&'static str, u64)>,
    /// Those of the last arrays, which it writes. The status is last.
    #[pyo3(get)]
    results: Vec<Spec>,
    #[pyo3(get)]
    workspace_bytes: u64,
}

impl Plan {
    fn new(
        py: Python,
        (executor, ordinal): Place,
        arrays: Vec<(&'static str, u64)>,
        results: Vec<Spec>,
        plan: impl FnOnce(&Device) -> Result<manymat_vendor::Plan> + Send,
    ) -> PyResult<Self> {
        let made = py.detach(|| {
            let device = Process::current().device(executor.parse()?, ordinal)?;
            plan(&device).map(|plan| (device, plan))
        });
        let (device, plan) = made.map_err(raise)?;
        Ok(Self { workspace_bytes: plan.workspace_bytes(), device, plan, arrays, results })
    }
}

/// Where an array's matrices lie in a batch of the shape `batch`, to which it broadcasts, and the bytes from the
/// multiple of 16 before its lowest entry to its address. There is none if it has too many strides.
fn layout_of(
    (shape, strides, misalignment): &Strided,
    batch: &[usize],
    dtype: Dtype,
) -> Option<(Layout, u64)> {
    let ([dims @ .., rows, cols], [steps @ .., row, col]) = (&shape[..], &strides[..]) else {
        return None;
    };
    // A single member stays so, to be factored once.
    let batch = if dims.iter().all(|&len| len == 1) { &[] } else { batch };
    if shape.contains(&0) || batch.contains(&0) {
        return Some((Layout::new(batch.iter().product(), *rows, *cols), 0));
    }
    let mut axes = Vec::from_iter(batch.iter().map(|&len| (len, 0)));
    for ((_, stride), (&len, &step)) in axes.iter_mut().rev().zip(dims.iter().zip(steps).rev()) {
        *stride = if len == 1 { 0 } else { step };
    }
    // Strides are compiled into kernels, so those that mean nothing are made the usual ones.
    let (row, col) =
        (if *rows == 1 { *cols as isize } else { *row }, if *cols == 1 { 1 } else { *col });
    let spans = axes.iter().copied().chain([(*rows, row), (*cols, col)]);
    let below =
        spans.map(|(len, step)| ((len as isize - 1) * step).min(0).unsigned_abs()).sum::<usize>()
            * dtype.size();
    let before = below.saturating_sub(*misalignment).next_multiple_of(16) + misalignment;
    let layout = Layout::new(1, *rows, *cols).strides((rows * cols) as isize, row, col);
    let layout = layout.batch_axes(&axes).ok()?.offset(before / dtype.size());
    before.is_multiple_of(dtype.size()).then_some((layout, before as u64))
}

#[pymethods]
impl Plan {
    /// For a routine on matrices. There is none if an input has to be copied first.
    #[staticmethod]
    fn dense(
        py: Python,
        place: Place,
        routine: &Routine,
        dtype: &str,
        inputs: Vec<Strided>,
    ) -> PyResult<Option<Self>> {
        let (call, dtype) = (&routine.0, dtype_named(dtype)?);
        let shapes = Vec::from_iter(inputs.iter().map(|input| &input.0[..]));
        let specs = Process::current().run(|| call.shapes(dtype, &shapes)).map_err(raise)?;
        let Some(placed) = inputs
            .iter()
            .map(|input| layout_of(input, &specs["status"].1, dtype))
            .collect::<Option<Vec<_>>>()
        else {
            return Ok(None);
        };
        let named = || call.info().inputs.iter().map(|input| input.name).zip(&placed);
        let arrays = named()
            .map(|(name, own)| (name, own.1))
            .chain(specs.iter().map(|(name, _)| (name, 0)))
            .collect();
        let results =
            specs.iter().map(|(_, (dtype, shape))| (name_of(*dtype), shape.clone())).collect();
        let layouts = Vec::from_iter(named().map(|(name, own)| (name, own.0)));
        Self::new(py, place, arrays, results, |device| device.plan(call, dtype, &layouts)).map(Some)
    }

    /// For a routine on the segments of packed values. Its arrays are those, the offsets and the indices, of which
    /// it is told how many there are. Without offsets the segments have one `length`.
    #[staticmethod]
    #[pyo3(signature = (place, routine, dtype, shape, offsets, length, indices))]
    #[expect(clippy::too_many_arguments)]
    fn segments(
        py: Python,
        place: Place,
        routine: &Routine,
        dtype: &str,
        shape: Vec<usize>,
        offsets: Option<usize>,
        length: usize,
        indices: Option<usize>,
    ) -> PyResult<Self> {
        let (call, dtype) = (&routine.0, dtype_named(dtype)?);
        let (&rows, row) =
            shape.split_first().ok_or_else(|| PyValueError::new_err("the values have no rows"))?;
        let width = row.iter().product();
        let (layout, segments) = match offsets {
            Some(count) => (
                SegmentLayout::offsets(rows, width, count.saturating_sub(1)),
                count.saturating_sub(1),
            ),
            None => {
                (SegmentLayout::fixed(rows, width, length), indices.unwrap_or(rows) / length.max(1))
            }
        };
        let layout = indices.map_or(layout, |count| layout.through(count));
        // What the host layer refuses of types and shapes, and makes of no segments.
        let probe = call.clone().with_segments(manymat::Segments::fixed(1));
        let specs = Process::current()
            .run(|| probe.shapes(dtype, &[&[&[0], row].concat()]))
            .map_err(raise)?;
        let results = specs
            .iter()
            .map(|(_, (dtype, shape))| (name_of(*dtype), [&[segments], &shape[1..]].concat()));
        let written = specs.iter().map(|(name, _)| if name == "means" { name } else { "results" });
        let names = ["values", "offsets", "indices"].into_iter().chain(written).chain(["status"]);
        Self::new(
            py,
            place,
            names.map(|name| (name, 0)).collect(),
            results.chain([("int32", Vec::new())]).collect(),
            |device| {
                let reduce = |reduction| for_reducible!(dtype, T => device.plan_reduce::<T>(layout, reduction));
                let find = |extreme| for_reducible!(dtype, T => device.plan_arg_reduce::<T>(layout, extreme));
                match (call.option("op"), call.option("ddof")) {
                    (Some(Value::Word("sum")), _) => reduce(Reduction::Sum),
                    (Some(Value::Word("prod")), _) => reduce(Reduction::Prod),
                    (Some(Value::Word("min")), _) => reduce(Reduction::Min),
                    (Some(Value::Word("max")), _) => reduce(Reduction::Max),
                    (Some(Value::Word("mean")), _) => reduce(Reduction::Mean),
                    (Some(Value::Word("argmin")), _) => find(Extreme::Min),
                    (Some(Value::Word("argmax")), _) => find(Extreme::Max),
                    (None, Some(Value::Count(ddof))) => {
                        for_real!(dtype, T => device.plan_covariance::<T>(layout, &CovarianceOptions::new().ddof(ddof)))
                    }
                    _ => {
                        Err(Error::new(ErrorKind::Input, format!("{call} has no plan on segments")))
                    }
                }
            },
        )
    }

    /// For Kabsch on so many `segments` of packed points of this `shape`. Its arrays are the source, the target, any
    /// weights, the offsets, and any of so many indices.
    #[staticmethod]
    #[pyo3(signature = (place, dtype, shape, weighted, segments, indices))]
    fn kabsch(
        py: Python,
        place: Place,
        dtype: &str,
        shape: [usize; 2],
        weighted: bool,
        segments: usize,
        indices: Option<usize>,
    ) -> PyResult<Self> {
        let (dtype @ (Dtype::F32 | Dtype::F64), d) = (dtype_named(dtype)?, shape[1]) else {
            return Err(PyValueError::new_err("kabsch takes real floats"));
        };
        let names = [
            "source",
            "target",
            "weights",
            "offsets",
            "indices",
            "rotation",
            "translation",
            "status",
        ];
        let is_given = |name: &&str| {
            (weighted || *name != "weights") && (indices.is_some() || *name != "indices")
        };
        let results = vec![
            (name_of(dtype), vec![segments, d, d]),
            (name_of(dtype), vec![segments, d]),
            ("int32", vec![segments]),
        ];
        Self::new(
            py,
            place,
            names.into_iter().filter(is_given).map(|name| (name, 0)).collect(),
            results,
            |device| {
                device.load(kabsch::segments::program(
                    device.limits(),
                    dtype,
                    (shape, weighted),
                    segments,
                    indices,
                )?)
            },
        )
    }

    /// For A·B, where A has so many `rows` and `entries`, and B is packed. Its arrays are A's offsets, columns and
    /// values, and B.
    #[staticmethod]
    fn sparse(
        py: Python,
        place: Place,
        dtype: &str,
        rows: usize,
        entries: usize,
        b: Vec<usize>,
    ) -> PyResult<Self> {
        let (dtype @ (Dtype::F32 | Dtype::F64), [inner, row @ ..]) = (dtype_named(dtype)?, &b[..])
        else {
            return Err(PyValueError::new_err("spmm takes real floats, and a B with rows"));
        };
        let [b, c] = [*inner, rows].map(|rows| Layout::new(1, rows, row.iter().product()));
        let arrays = ["offsets", "columns", "values", "B", "C", "status"].map(|name| (name, 0));
        let results = vec![(name_of(dtype), [&[rows], row].concat()), ("int32", Vec::new())];
        Self::new(
            py,
            place,
            arrays.into(),
            results,
            |device| for_real!(dtype, T => device.plan_spmm_csr::<T>(1.0, entries, b, 0.0, c)),
        )
    }

    /// Queues it on the arrays at these addresses. Unless `raises` is 0 it then waits, and says whether a status
    /// [raises](crate::host::compute). The package answers for the addresses and the stream.
    fn run(
        &self,
        py: Python,
        stream: usize,
        addresses: Vec<u64>,
        workspace: u64,
        raises: u8,
    ) -> PyResult<bool> {
        let arrays = self.arrays.iter().zip(&addresses).filter(|(_, address)| **address != 0);
        let arrays = Vec::from_iter(
            arrays.map(|(&(name, before), address)| (name, address.wrapping_sub(before))),
        );
        let members = self.results[self.results.len() - 1].1.iter().product::<usize>() as u32;
        // SAFETY: see above.
        let run = || unsafe {
            let stream = with_exposed_provenance_mut(stream);
            self.plan.run(stream, &arrays, workspace)?;
            Ok(raises > 0
                && self.device.has_failure(
                    stream,
                    addresses[self.arrays.len() - 1],
                    members,
                    raises > 1,
                )?)
        };
        py.detach(run).map_err(raise)
    }

    fn wait(&self, py: Python, stream: usize) -> PyResult<()> {
        // SAFETY: as for a run.
        py.detach(|| unsafe { self.device.wait_for(with_exposed_provenance_mut(stream)) })
            .map_err(raise)
    }
}
