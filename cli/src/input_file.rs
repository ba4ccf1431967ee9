//! A file of matrices, read a run of members at a time.

use std::fs::File;
use std::ops::Range;
use std::path::{Path, PathBuf};

use manymat::backend::{Broadcast, broadcast};
use manymat::io::{AnyArray, NpyReader};
use manymat::registry::{Call, InputInfo, InputKind};
use manymat::{Array, Dtype, with_array};

use crate::args::{Args, Common};
use crate::error::{Error, Result};
use crate::input::{self, Contents};
use crate::preview::{position, tuple};

pub struct InputFile<'a> {
    pub path: &'a Path,
    /// The file's own.
    pub shape: Vec<usize>,
    /// Whether the file's last dimension makes vectors, which count as matrices of one column.
    pub holds_vectors: bool,
    pub dtype: Dtype,
    /// How many of the entries so far f64 could not hold.
    pub rounded: usize,
    source: Source,
    /// That of `--shape` in which it was read, if it is a table.
    row_shape: Option<[usize; 2]>,
}

enum Source {
    Stream(NpyReader<File>),
    Whole(AnyArray),
}

impl<'a> InputFile<'a> {
    /// The files of a dense routine.
    pub fn all(args: &'a Args) -> Result<Vec<Self>> {
        let open = |(path, input): (&'a PathBuf, &InputInfo)| {
            let file = Self::open(path, input.kind, &args.common)?;
            let takes_vectors = input.kind.takes_vectors() && args.call.takes_vectors();
            let expected = match file.shape[..] {
                [] if input.kind.is_vectors() => "vectors",
                _ if input.kind.is_vectors() => return Ok(Self { holds_vectors: true, ..file }),
                [] if takes_vectors => "vectors or matrices",
                [_] if takes_vectors => return Ok(Self { holds_vectors: true, ..file }),
                [] | [_] => "matrices of shape (…, m, n)",
                [.., rows, cols] if input.kind.is_square() && rows != cols => {
                    match file.shape[..] {
                        [_, width] if width > 1 && width.isqrt().pow(2) == width => &format!(
                            "square matrices (for one in each row of a table, add --shape {0}x{0})",
                            width.isqrt()
                        ),
                        _ => "square matrices",
                    }
                }
                _ => return Ok(Self { holds_vectors: takes_vectors && args.vectors, ..file }),
            };
            Err(input::wrong_shape(path, expected, &file.shape))
        };
        if args.vectors && !args.call.takes_vectors() {
            return Err(Error::input(
                "vectors have no transpose: leave out --vectors or --transpose-b",
            ));
        }
        let files =
            args.paths.iter().zip(args.call.info().inputs).map(open).collect::<Result<Vec<_>>>()?;
        if let Some([m, n]) = args
            .common
            .tables
            .shape
            .iter()
            .find(|&&shape| files.iter().all(|file| file.row_shape != Some(shape)))
        {
            let shapes = Vec::from_iter(
                files
                    .iter()
                    .map(|file| format!("{} is {}", file.path.display(), tuple(&file.shape))),
            );
            return Err(Error::input(format!(
                "--shape {m}x{n} needs a table with rows of {} numbers, but {}",
                m * n,
                shapes.join(" and ")
            )));
        }
        if let [a, b] = &files[..]
            && args.call.info().inputs[1].kind.takes_vectors()
        {
            b.expect_to_fit(a, &args.call)?;
        }
        Ok(files)
    }

    /// For B. The library would refuse it too, but without the file's name and shape.
    fn expect_to_fit(&self, a: &Self, call: &Call) -> Result<()> {
        let is_transposed = |name| call.option(name).is_some_and(|how| how != "no".into());
        let multiplies = call.info().inputs[1].kind == InputKind::RightFactors;
        let len = a.matrix()[usize::from(multiplies && !is_transposed("transpose_a"))];
        let axis = usize::from(is_transposed("transpose_b"));
        if self.matrix()[axis] == len && broadcast(a.dims(), self.dims()).is_ok() {
            return Ok(());
        }
        let expected = match self.holds_vectors {
            true => format!("vectors of length {len}"),
            false => format!("matrices of {len} {}", ["rows", "columns"][axis]),
        };
        let fits_as_vectors = call.takes_vectors()
            && self
                .shape
                .strip_suffix(&[len])
                .is_some_and(|dims| broadcast(a.dims(), dims).is_ok());
        let hint = if fits_as_vectors { "; for a batch of vectors, add --vectors" } else { "" };
        let [a_shape, shape] = [a, self].map(|file| tuple(&file.shape));
        let why = format!("the shape {shape} does not fit A's {a_shape}: expected {expected}");
        Err(Error::at(self.path, format!("{why} in a batch that broadcasts with A's{hint}")))
    }

    /// Only a C-ordered .npy file can be read in parts, and not from a pipe.
    fn open(path: &'a Path, kind: InputKind, common: &Common) -> Result<Self> {
        let mut row_shape = None;
        let reader = path.is_file().then(|| {
            let file = File::open(path).map_err(|why| Error::at(path, why))?;
            NpyReader::new(file).map_err(|why| Error::at(path, why))
        });
        let (shape, dtype, rounded, source) = match reader.transpose()?.flatten() {
            Some(mut reader) => {
                let none = reader.read(&[0]).map_err(|why| Error::reading(path, why))?.array;
                (reader.shape().to_vec(), none.dtype(), 0, Source::Stream(reader))
            }
            None => {
                let contents = input::read(path, common)?;
                let Contents { mut array, is_table, rounded, .. } =
                    if kind.is_vectors() { contents.flattened() } else { contents };
                if let &[rows, width] = array.shape()
                    && is_table
                    && !kind.is_vectors()
                {
                    row_shape = common.tables.shape.iter().copied().find(|[m, n]| m * n == width);
                    array = row_shape
                        .into_iter()
                        .fold(array, |array, [m, n]| input::reshaped(array, &[rows, m, n]));
                }
                let is_float = matches!(array.dtype().real(), Dtype::F32 | Dtype::F64);
                let array = if is_float { array } else { AnyArray::F64(array.into_f64()?) };
                (array.shape().to_vec(), array.dtype(), rounded, Source::Whole(array))
            }
        };
        Ok(Self { path, shape, holds_vectors: false, dtype, rounded, source, row_shape })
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

    /// Whether it has one member, which serves the whole batch.
    pub fn is_single(&self) -> bool {
        self.dims().iter().all(|&len| len == 1)
    }

    /// Its members for the next of those of a batch of the shape `dims`. A file that is broadcast is read whole.
    pub fn take(
        &mut self,
        dtype: Dtype,
        members: Range<usize>,
        dims: &[usize],
    ) -> Result<AnyArray> {
        let ([rows, cols], broadcast) = (self.matrix(), Broadcast::new(self.dims(), dims));
        let (shape, len) = ([members.len(), rows, cols], rows * cols);
        let is_whole = broadcast.stored() < broadcast.batch();
        let array = match &mut self.source {
            Source::Stream(reader) => {
                let contents = reader
                    .read(if is_whole { &self.shape } else { &shape })
                    .map_err(|why| Error::reading(self.path, why))?;
                self.rounded += contents.rounded;
                if is_whole {
                    self.source = Source::Whole(contents.array);
                    return self.take(dtype, members, dims);
                }
                contents.array
            }
            Source::Whole(all) => with_array!(all, all => {
                let mut entries = manymat::memory::zeroed(members.len() * len)?;
                broadcast.gather(all.data(), members.start, &mut entries);
                Array::new(shape, entries)?.into()
            }),
        };
        let locate = |at: usize| {
            position(&self.shape, broadcast.member(members.start + at / len) * len + at % len)
        };
        input::convert(array, dtype, self.path, locate)
    }
}
