//! A routine of the registry with its options.

use manymat::registry::{Call, OptionKind, Value};
use manymat::{failures, routines};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::{dtype_named, name_of, raise};

/// A result's type, by numpy's name, and its shape.
pub type Spec = (&'static str, Vec<usize>);

#[pyclass(frozen, module = "manymat._native")]
pub struct Routine(pub Call<'static>);

#[pymethods]
impl Routine {
    /// From words such as `eigh upper=true method=jacobi`.
    #[new]
    fn new(words: &str) -> PyResult<Self> {
        let mut words = words.split_whitespace();
        let mut call = routines::find(words.next().unwrap_or_default()).map_err(raise)?.call();
        for (name, text) in words.map(|word| word.split_once('=').unwrap_or((word, ""))) {
            let kind = call
                .info()
                .options
                .iter()
                .find(|option| option.name == name)
                .map(|option| option.kind);
            let value = match kind.unwrap_or(OptionKind::Flag) {
                OptionKind::Flag => text.parse().ok().map(Value::Flag),
                OptionKind::Number | OptionKind::RequiredNumber => {
                    text.parse().ok().map(Value::Number)
                }
                OptionKind::Count => text.parse().ok().map(Value::Count),
                kind => kind.word(text),
            };
            let takes = kind.map_or(String::new(), |kind| format!(": it takes {kind}"));
            let value = value.ok_or_else(|| {
                PyValueError::new_err(format!("{name} cannot be {text:?}{takes}"))
            })?;
            call = call.with(name, value).map_err(raise)?;
        }
        Ok(Self(call))
    }

    /// Those of its results, for inputs of this type and these shapes.
    fn specs(&self, dtype: &str, shapes: Vec<Vec<usize>>) -> PyResult<Vec<Spec>> {
        let specs =
            self.0.shapes(dtype_named(dtype)?, &Vec::from_iter(shapes.iter().map(Vec::as_slice)));
        Ok(specs
            .map_err(raise)?
            .into_values()
            .into_iter()
            .map(|(dtype, shape)| (name_of(dtype), shape))
            .collect())
    }

    /// A status in words.
    fn explain(&self, status: i32) -> String {
        match (failures(&[status]).next(), self.0.info().cause) {
            (Some((_, why)), Some(cause)) => why.explain(cause),
            (why, _) => why.map_or("success".into(), |(_, why)| why.to_string()),
        }
    }

    /// See [`crate::host::compute`].
    fn on_host<'py>(
        &self,
        py: Python<'py>,
        backend: &str,
        dtype: &str,
        inputs: Vec<Bound<'py, PyAny>>,
        raises: u8,
    ) -> PyResult<(Vec<Bound<'py, PyAny>>, bool)> {
        crate::host::compute(py, &self.0, backend, dtype_named(dtype)?, &inputs, raises)
    }
}
