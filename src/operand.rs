//! A file of matrices, read a run of members at a time.

use std::fs::File;
use std::path::Path;

use manymat::Array;
use manymat::io::{AnyArray, Contents, NpyReader};

use crate::error::{Error, Result};
use crate::input::{self, Float};
use crate::preview::position;

pub struct Operand<'a> {
    pub path: &'a Path,
    /// The file's own.
    pub shape: Vec<usize>,
    /// Whether the file's last dimension makes vectors, which count as matrices of one column.
    pub holds_vectors: bool,
    pub holds_f32: bool,
    /// How many of the entries so far f64 could not hold.
    pub rounded: usize,
    source: Source,
    /// How many elements have been read.
    taken: usize,
}

enum Source {
    Stream(NpyReader<File>),
    F32(Vec<f32>),
    F64(Vec<f64>),
}

impl<'a> Operand<'a> {
    pub fn matrices(path: &'a Path) -> Result<Self> {
        let operand = Self::open(path)?;
        match operand.shape.len() {
            2.. => Ok(operand),
            _ => Err(input::wrong_shape(path, "matrices of shape (…, m, n)", &operand.shape)),
        }
    }

    pub fn squares(path: &'a Path) -> Result<Self> {
        let operand = Self::matrices(path)?;
        match operand.matrix() {
            [rows, cols] if rows == cols => Ok(operand),
            _ => Err(input::wrong_shape(path, "square matrices", &operand.shape)),
        }
    }

    /// Matrices, one vector, or with `vectors` a batch of them.
    pub fn sides(path: &'a Path, vectors: bool) -> Result<Self> {
        let operand = Self::open(path)?;
        match operand.shape.len() {
            0 => Err(input::wrong_shape(path, "vectors or matrices", &operand.shape)),
            rank => Ok(Self { holds_vectors: vectors || rank == 1, ..operand }),
        }
    }

    /// Only a C-ordered .npy file can be read in parts, and not from a pipe.
    fn open(path: &'a Path) -> Result<Self> {
        let reader = path.is_file().then(|| {
            let file = File::open(path).map_err(|why| Error::at(path, why))?;
            NpyReader::new(file).map_err(|why| Error::at(path, why))
        });
        let (shape, holds_f32, rounded, source) = match reader.transpose()?.flatten() {
            Some(mut reader) => {
                let none = reader.read(&[0]).map_err(|why| Error::at(path, why))?.array;
                let holds_f32 = matches!(none, AnyArray::F32(_));
                (reader.shape().to_vec(), holds_f32, 0, Source::Stream(reader))
            }
            None => match input::read(path)? {
                Contents { array: AnyArray::F32(array), .. } => {
                    (array.shape().to_vec(), true, 0, Source::F32(array.into_data()))
                }
                Contents { array, rounded, .. } => (
                    array.shape().to_vec(),
                    false,
                    rounded,
                    Source::F64(array.into_f64()?.into_data()),
                ),
            },
        };
        Ok(Self { path, shape, holds_vectors: false, holds_f32, rounded, source, taken: 0 })
    }

    /// The batch's shape.
    pub fn dims(&self) -> &[usize] {
        &self.shape[..self.shape.len() - if self.holds_vectors { 1 } else { 2 }]
    }

    /// The rows and the columns of a member.
    pub fn matrix(&self) -> [usize; 2] {
        let inner = &self.shape[self.dims().len()..];
        [inner[0], inner.get(1).map_or(1, |&cols| cols)]
    }

    /// The next `count` members.
    pub fn take<T: Float>(&mut self, count: usize) -> Result<Array<T>> {
        let [rows, cols] = self.matrix();
        let (shape, run) = ([count, rows, cols], self.taken..self.taken + count * rows * cols);
        let array = match &mut self.source {
            Source::Stream(reader) => {
                let contents = reader.read(&shape).map_err(|why| Error::at(self.path, why))?;
                self.rounded += contents.rounded;
                contents.array
            }
            Source::F32(all) => AnyArray::F32(Array::new(shape, all[run.clone()].to_vec())?),
            Source::F64(all) => AnyArray::F64(Array::new(shape, all[run.clone()].to_vec())?),
        };
        self.taken = run.end;
        T::convert(array, self.path, |at| position(&self.shape, run.start + at))
    }
}
