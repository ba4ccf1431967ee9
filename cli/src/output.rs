//! Result arrays, on their way to the summary and to their files.

use std::io::{self, Write};

use atomic_write_file::AtomicWriteFile;
use manymat::io::{NpyElement, write_npy_header};
use manymat::{AnyArray, Array, with_array};

use crate::error::Result;
use crate::folder::Folder;
use crate::preview::{Entry, Preview};

/// A type that results have.
pub trait Number: NpyElement + Entry + Send + Sync {}

impl<T: NpyElement + Entry + Send + Sync> Number for T {}

/// An array of any such type.
trait Table: Send {
    fn show_to(&self, preview: &mut Preview);
    fn write_header(&self, file: &mut AtomicWriteFile, shape: &[usize]) -> io::Result<()>;
    fn bytes(&self) -> &[u8];
}

impl<T: Number> Table for Array<T> {
    fn show_to(&self, preview: &mut Preview) {
        preview.see(self.data().len(), |at| self.data()[at].show());
    }

    fn write_header(&self, file: &mut AtomicWriteFile, shape: &[usize]) -> io::Result<()> {
        write_npy_header::<T>(file, shape)
    }

    fn bytes(&self) -> &[u8] {
        bytemuck::cast_slice(self.data())
    }
}

/// A result, or the next part of one.
pub struct Output {
    name: &'static str,
    /// That of the whole result.
    shape: Vec<usize>,
    table: Box<dyn Table>,
}

impl Output {
    pub fn new<T: Number>(name: &'static str, array: Array<T>) -> Self {
        Self { name, shape: array.shape().to_vec(), table: Box::new(array) }
    }

    pub fn of(name: &'static str, array: AnyArray) -> Self {
        with_array!(array, array => Self::new(name, array))
    }

    /// This chunk as a part of a batch of shape `dims`. With `vectors`, its matrices are columns.
    pub fn part_of(self, dims: &[usize], vectors: bool) -> Self {
        let member = self.shape[1..].iter().take(if vectors { 1 } else { 2 });
        Self { shape: dims.iter().chain(member).copied().collect(), ..self }
    }
}

/// Takes results part by part, and writes them if there is a folder.
pub struct Sink<'a> {
    folder: Option<Folder<'a>>,
    previews: Vec<Preview>,
}

impl<'a> Sink<'a> {
    pub fn new(folder: Option<Folder<'a>>) -> Self {
        Self { folder, previews: Vec::new() }
    }

    /// Takes the next part of every result, with the status last.
    pub fn append(&mut self, outputs: &[Output]) -> Result<()> {
        let is_first = self.previews.is_empty();
        if is_first {
            self.previews = outputs.iter().map(|o| Preview::new(o.name, &o.shape)).collect();
        }
        for (Output { name, shape, table }, preview) in outputs.iter().zip(&mut self.previews) {
            table.show_to(preview);
            let Some(folder) = &mut self.folder else { continue };
            if is_first {
                folder.write(name, |file| table.write_header(file, shape))?;
            }
            folder.write(name, |file| file.write_all(table.bytes()))?;
        }
        Ok(())
    }

    /// Puts the files in place.
    pub fn finish(self) -> Result<Vec<Preview>> {
        self.folder.map_or(Ok(()), Folder::replace)?;
        Ok(self.previews)
    }

    /// Takes whole results, and finishes.
    pub fn deliver(mut self, outputs: &[Output]) -> Result<Vec<Preview>> {
        self.append(outputs)?;
        self.finish()
    }
}
