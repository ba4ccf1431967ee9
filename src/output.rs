//! Result arrays, and writing them so that the files appear whole or not at all.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

use atomic_write_file::AtomicWriteFile;
use manymat::Array;
use manymat::io::{NpyElement, write_npy_header};

use crate::args::Common;
use crate::error::{Error, Result};
use crate::preview::{Entry, Preview};

/// A type that results have.
pub trait Number: NpyElement + Entry + Send {}

impl<T: NpyElement + Entry + Send> Number for T {}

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

    /// This chunk as a part of a batch of shape `dims`. With `vectors`, its matrices are columns.
    pub fn part_of(self, dims: &[usize], vectors: bool) -> Self {
        let member = self.shape[1..].iter().take(if vectors { 1 } else { 2 });
        Self { shape: dims.iter().chain(member).copied().collect(), ..self }
    }
}

pub fn file_name(name: &str) -> String {
    format!("{name}.npy")
}

/// Writes whole results, if the options ask for that.
pub fn deliver(common: &Common, outputs: &[Output]) -> Result<Vec<Preview>> {
    let mut sink = Sink::new(common);
    sink.append(outputs)?;
    sink.finish()
}

/// Takes results part by part. Unless it finishes, it leaves no file and no folder that it made.
pub struct Sink<'a> {
    folder: Option<&'a Path>,
    made: Vec<&'a Path>,
    /// On Linux these have no name until they are committed, so nothing stays if the process dies.
    files: Vec<AtomicWriteFile>,
    previews: Vec<Preview>,
}

impl<'a> Sink<'a> {
    pub fn new(common: &'a Common) -> Self {
        let folder = common.output.as_deref();
        let made = folder.into_iter().flat_map(Path::ancestors).take_while(|path| !path.exists());
        Self { folder, made: made.collect(), files: Vec::new(), previews: Vec::new() }
    }

    /// Takes the next part of every result.
    pub fn append(&mut self, outputs: &[Output]) -> Result<()> {
        if self.previews.is_empty() {
            self.previews = outputs.iter().map(|o| Preview::new(o.name, &o.shape)).collect();
            self.on_disk(|files, folder| create(folder, outputs).map(|new| *files = new))?;
        }
        outputs.iter().zip(&mut self.previews).for_each(|(o, preview)| o.table.show_to(preview));
        self.on_disk(|files, _| {
            files.iter_mut().zip(outputs).try_for_each(|(file, o)| file.write_all(o.table.bytes()))
        })
    }

    /// Puts the files in place, once the disk has taken them all.
    pub fn finish(mut self) -> Result<Vec<Preview>> {
        self.on_disk(|files, _| {
            files.iter().try_for_each(|file| file.sync_all())?;
            files.drain(..).try_for_each(AtomicWriteFile::commit)
        })?;
        self.made.clear();
        Ok(std::mem::take(&mut self.previews))
    }

    fn on_disk(
        &mut self,
        step: impl FnOnce(&mut Vec<AtomicWriteFile>, &Path) -> io::Result<()>,
    ) -> Result<()> {
        let Some(folder) = self.folder else { return Ok(()) };
        step(&mut self.files, folder)
            .map_err(|why| Error::at(folder, format!("cannot write the results: {why}")))
    }
}

impl Drop for Sink<'_> {
    fn drop(&mut self) {
        self.files.clear();
        self.made.iter().for_each(|path| _ = fs::remove_dir(path));
    }
}

fn create(folder: &Path, outputs: &[Output]) -> io::Result<Vec<AtomicWriteFile>> {
    if folder.is_file() {
        return Err(io::Error::other("this is a file, and -o takes a folder"));
    }
    fs::create_dir_all(folder)?;
    let begin = |output: &Output| {
        let target = folder.join(file_name(output.name));
        // Its rename would fail only after others had replaced their files.
        if target.is_dir() {
            return Err(io::Error::other(format!("{} is a folder", file_name(output.name))));
        }
        let mut file = AtomicWriteFile::open(target)?;
        output.table.write_header(&mut file, &output.shape).map(|()| file)
    };
    outputs.iter().map(begin).collect()
}
