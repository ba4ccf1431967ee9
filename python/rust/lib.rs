//! `manymat._native`: the registry's routines on buffers in host memory, and plans for CUDA and HIP. The package
//! around it holds all that is particular to numpy, PyTorch and the other array libraries.

#![allow(unsafe_code)]

mod device;
mod dlpack;
mod host;
mod process;
mod routine;

use manymat::{Dtype, ErrorKind};
use pyo3::exceptions::{
    PyMemoryError, PyNotImplementedError, PyRuntimeError, PyTypeError, PyValueError,
};
use pyo3::prelude::*;

#[pymodule(gil_used = false)]
mod _native {
    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::device::Plan;
    #[pymodule_export]
    use crate::dlpack::describe_capsule;
    #[pymodule_export]
    use crate::host::{multiply_sparse, reduce_segments};
    #[pymodule_export]
    use crate::process::{after_fork, command, devices};
    #[pymodule_export]
    use crate::routine::Routine;

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    #[pymodule_init]
    fn init(module: &Bound<PyModule>) -> PyResult<()> {
        let entries = module.py().import("sys")?.getattr("path")?.try_iter()?;
        manymat_vendor::set_module_path(
            entries.filter_map(|entry| entry.ok()?.extract().ok()).collect(),
        );
        Ok(())
    }
}

fn raise(error: manymat::Error) -> PyErr {
    let error = error.with_advice_for_vectors("write b[..., None]");
    let message = error.to_string();
    match error.kind() {
        ErrorKind::Input => PyValueError::new_err(message),
        ErrorKind::Unsupported => PyNotImplementedError::new_err(message),
        _ if error.is_out_of_memory => PyMemoryError::new_err(message),
        _ => PyRuntimeError::new_err(message),
    }
}

/// Each type with numpy's name for it.
const DTYPES: [(Dtype, &str); 6] = [
    (Dtype::F32, "float32"),
    (Dtype::F64, "float64"),
    (Dtype::C64, "complex64"),
    (Dtype::C128, "complex128"),
    (Dtype::I32, "int32"),
    (Dtype::U32, "uint32"),
];

fn dtype_named(name: &str) -> PyResult<Dtype> {
    let found = DTYPES.iter().find(|known| known.1 == name);
    found
        .map(|known| known.0)
        .ok_or_else(|| PyTypeError::new_err(format!("manymat has no type {name}")))
}

fn name_of(dtype: Dtype) -> &'static str {
    DTYPES.iter().find(|known| known.0 == dtype).expect("every type is listed").1
}
