//! Calls on numpy's arrays, which run without the GIL.

use std::ops::Range;

use manymat::registry::{Call, Destination};
use manymat::{Dtype, Element, Pattern, Segments, View, for_element, memory, routines};
use pyo3::buffer::PyUntypedBuffer;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::PyTuple;

use crate::process::Process;
use crate::routine::Routine;
use crate::{dtype_named, name_of, raise};

/// A batch is cut into pieces that take the CPU about so many microseconds, between which Python sees signals.
const PIECE: f64 = 1e6;

/// A batch of fewer bytes is one piece.
const SMALL: usize = 1 << 20;

/// An array in C order. The package sees to it that its elements are of this type.
struct Buffer {
    buffer: PyUntypedBuffer,
    dtype: Dtype,
}

impl Buffer {
    fn of(array: &Bound<PyAny>, dtype: Dtype) -> PyResult<Self> {
        let buffer = PyUntypedBuffer::get(array)?;
        let is_aligned =
            buffer.len_bytes() == 0 || buffer.buf_ptr().addr().is_multiple_of(dtype.real().size());
        if !(buffer.is_c_contiguous() && buffer.item_size() == dtype.size() && is_aligned) {
            return Err(PyValueError::new_err(format!(
                "expected an aligned array of {} in C order",
                name_of(dtype)
            )));
        }
        Ok(Self { buffer, dtype })
    }

    /// A new one, which holds anything. One of no dimensions is made with one, so that it has a buffer's shape.
    fn empty<'py>(
        py: Python<'py>,
        dtype: Dtype,
        shape: &[usize],
    ) -> PyResult<(Bound<'py, PyAny>, Self)> {
        static EMPTY: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
        static DTYPES: PyOnceLock<Vec<Py<PyAny>>> = PyOnceLock::new();
        let dtypes = DTYPES.get_or_try_init(py, || {
            let dtype = py.import("numpy")?.getattr("dtype")?;
            crate::DTYPES
                .iter()
                .map(|(_, name)| Ok(dtype.call1((name,))?.unbind()))
                .collect::<PyResult<_>>()
        })?;
        let own = &dtypes[crate::DTYPES
            .iter()
            .position(|known| known.0 == dtype)
            .expect("every type is listed")];
        let empty = EMPTY.import(py, "numpy", "empty")?;
        if shape.is_empty() {
            let array = empty.call1((1, own))?;
            return Ok((
                array.call_method1("reshape", (PyTuple::empty(py),))?,
                Self::of(&array, dtype)?,
            ));
        }
        let array = empty.call1((PyTuple::new(py, shape)?, own))?;
        Self::of(&array, dtype).map(|buffer| (array, buffer))
    }

    /// The elements of the `part`th of so many `parts`.
    fn elements<T: Element>(&self, part: &Range<usize>, parts: usize) -> *mut [T] {
        let each = self.buffer.item_count() / parts;
        let start =
            if each == 0 { std::ptr::dangling_mut() } else { self.buffer.buf_ptr().cast::<T>() };
        assert!(T::DTYPE == self.dtype && part.end <= parts);
        std::ptr::slice_from_raw_parts_mut(start.wrapping_add(part.start * each), part.len() * each)
    }

    fn all<T: Element>(&self) -> &[T] {
        // SAFETY: the buffer keeps the array alive. As in numpy's own functions, a caller that changes it meanwhile
        // gets results of no meaning.
        unsafe { &*self.elements(&(0..1), 1) }
    }

    /// # Safety
    /// It is new, and no two parts in use overlap.
    unsafe fn destination(&self, part: &Range<usize>, parts: usize) -> Destination<'_> {
        for_element!(self.dtype, T => {
            // SAFETY: passed on to the caller.
            let elements = unsafe { &mut *self.elements::<T>(part, parts) };
            memory::map_pages(bytemuck::cast_slice_mut(elements));
            elements.into()
        })
    }
}

/// New arrays for the results of a call on these inputs, and their buffers.
fn results<'py>(
    py: Python<'py>,
    call: &Call,
    inputs: &[Buffer],
) -> PyResult<(Vec<Bound<'py, PyAny>>, Vec<Buffer>)> {
    let shapes = Vec::from_iter(inputs.iter().map(|input| input.buffer.shape()));
    let specs = Process::current().run(|| call.shapes(inputs[0].dtype, &shapes)).map_err(raise)?;
    specs.iter().map(|(_, (dtype, shape))| Buffer::empty(py, *dtype, shape)).collect()
}

/// Fills the results for some `members` of a `batch`. With a batch of 1 the inputs keep their shapes.
fn fill(
    py: Python,
    call: &Call,
    backend: &str,
    [inputs, results]: [&[Buffer]; 2],
    members: Range<usize>,
    batch: usize,
) -> PyResult<()> {
    let process = Process::current();
    let work = || {
        for_element!(inputs[0].dtype, T => {
            let views = inputs.iter().map(|input| match input.buffer.shape() {
                [dims @ .., rows, cols] if batch > 1 && dims.iter().any(|&len| len > 1) => {
                    // SAFETY: as for all of them.
                    View::new([members.len(), *rows, *cols], unsafe { &*input.elements::<T>(&members, batch) })
                }
                [.., rows, cols] if batch > 1 => View::new([*rows, *cols], input.all()),
                shape => View::new(shape, input.all()),
            });
            // SAFETY: nothing else has the results yet.
            let places = results.iter().map(|result| unsafe { result.destination(&members, batch) });
            call.compute_into(&process.context(backend)?, &views.collect::<manymat::Result<Vec<_>>>()?, places)
        })
    };
    py.detach(|| process.run(work)).map_err(raise)
}

/// The results of a routine on matrices, and whether any member has a status that `raises`: with 1 a positive one,
/// and with 2 also that of input that is not finite.
pub fn compute<'py>(
    py: Python<'py>,
    call: &Call,
    backend: &str,
    dtype: Dtype,
    inputs: &[Bound<'py, PyAny>],
    raises: u8,
) -> PyResult<(Vec<Bound<'py, PyAny>>, bool)> {
    if inputs.is_empty() || !call.info().is_dense() {
        return Err(PyValueError::new_err(format!("{call} cannot be computed so")));
    }
    let inputs =
        inputs.iter().map(|input| Buffer::of(input, dtype)).collect::<PyResult<Vec<_>>>()?;
    let (arrays, results) = results(py, call, &inputs)?;
    let status = &results[results.len() - 1];
    let batch = status.buffer.item_count();
    let work = || {
        let shapes = Vec::from_iter(inputs.iter().map(|input| input.buffer.shape()));
        Process::current().run(|| call.work(dtype, &shapes)).map_or(0.0, |work| work.cpu)
    };
    // A piece has enough members to fill the cores.
    let is_small = inputs.iter().all(|input| input.buffer.len_bytes() < SMALL);
    let members = |input: &Buffer| input.buffer.shape().iter().rev().skip(2).product::<usize>();
    let can_be_cut = inputs.iter().all(|input| [1, batch].contains(&members(input)));
    let pieces = if is_small || !can_be_cut {
        1
    } else {
        ((work() / PIECE) as usize).min(batch / 64).max(1)
    };
    for piece in 0..pieces {
        let (members, batch) = if pieces == 1 {
            (0..1, 1)
        } else {
            (piece * batch / pieces..(piece + 1) * batch / pieces, batch)
        };
        fill(py, call, backend, [&inputs, &results], members, batch)?;
        py.check_signals()?;
    }
    let fails = |found, &own: &i32| found | (own > 0) | (own == -1 && raises > 1);
    Ok((arrays, raises > 0 && status.all::<i32>().iter().fold(false, fails)))
}

/// The results of a routine on segments, which `offsets` cut or which have one `length`.
#[pyfunction]
#[pyo3(signature = (routine, backend, dtype, values, offsets, length, indices))]
pub fn reduce_segments<'py>(
    routine: &Routine,
    backend: &str,
    dtype: &str,
    values: Vec<Bound<'py, PyAny>>,
    offsets: Option<&Bound<'py, PyAny>>,
    length: usize,
    indices: Option<&Bound<'py, PyAny>>,
) -> PyResult<Vec<Bound<'py, PyAny>>> {
    // The library has checked these by the time that it reads them again, so no other thread may change them.
    let copy = |array| Buffer::of(array, Dtype::U32).map(|buffer| buffer.all::<u32>().to_vec());
    let (offsets, indices) = (offsets.map(copy).transpose()?, indices.map(copy).transpose()?);
    let segments = offsets.as_deref().map_or(Segments::fixed(length), Segments::offsets);
    let segments = indices.as_deref().map_or(segments, |indices| segments.through(indices));
    let inputs = values
        .iter()
        .map(|rows| Buffer::of(rows, dtype_named(dtype)?))
        .collect::<PyResult<Vec<_>>>()?;
    let py = values.first().ok_or_else(|| PyValueError::new_err("there are no values"))?.py();
    whole(py, &routine.0.clone().with_segments(segments), backend, &inputs)
}

/// A·B, for an A in CSR form.
#[pyfunction]
pub fn multiply_sparse<'py>(
    backend: &str,
    dtype: &str,
    shape: [usize; 2],
    csr: [Bound<'py, PyAny>; 3],
    b: &Bound<'py, PyAny>,
) -> PyResult<Bound<'py, PyAny>> {
    let [offsets, columns, values] = csr;
    let (py, dtype, [offsets, columns]) =
        (b.py(), dtype_named(dtype)?, [offsets, columns].map(|own| Buffer::of(&own, Dtype::U32)));
    let (offsets, columns) = (offsets?, columns?);
    let pattern = py
        .detach(|| {
            Process::current().run(|| Pattern::from_csr(shape, offsets.all(), columns.all()))
        })
        .map_err(raise)?;
    let call = routines::find("spmm").map_err(raise)?.call().with_pattern(&pattern);
    Ok(whole(py, &call, backend, &[Buffer::of(&values, dtype)?, Buffer::of(b, dtype)?])?.remove(0))
}

fn whole<'py>(
    py: Python<'py>,
    call: &Call,
    backend: &str,
    inputs: &[Buffer],
) -> PyResult<Vec<Bound<'py, PyAny>>> {
    let (arrays, results) = results(py, call, inputs)?;
    fill(py, call, backend, [inputs, &results], 0..1, 1).map(|()| arrays)
}
