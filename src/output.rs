//! Result arrays, and writing them so that each file appears whole or not at all.

use std::fs::{self, File};
use std::io;
use std::path::Path;

use manymat::Array;
use manymat::io::{NpyElement, write_npy};

use crate::error::{Error, Result};
use crate::preview::{Entry, preview};

/// A type that results have.
pub trait Number: NpyElement + Entry {}

impl<T: NpyElement + Entry> Number for T {}

/// An array of any such type.
pub trait Table {
    fn shape(&self) -> &[usize];
    fn preview(&self, name: &str) -> String;
    fn write(&self, file: &mut File) -> io::Result<()>;
}

impl<T: Number> Table for Array<T> {
    fn shape(&self) -> &[usize] {
        self.shape()
    }

    fn preview(&self, name: &str) -> String {
        preview(name, self)
    }

    fn write(&self, file: &mut File) -> io::Result<()> {
        write_npy(file, self)
    }
}

pub struct Output {
    pub name: &'static str,
    pub table: Box<dyn Table>,
}

impl Output {
    pub fn new<T: Number>(name: &'static str, array: Array<T>) -> Self {
        Self { name, table: Box::new(array) }
    }

    pub fn file_name(&self) -> String {
        format!("{}.npy", self.name)
    }
}

/// Writes every output into `folder`. On an error it removes the folders that it made.
pub fn write(folder: &Path, outputs: &[Output]) -> Result<()> {
    let made: Vec<&Path> = folder.ancestors().take_while(|path| !path.exists()).collect();
    write_files(folder, outputs).map_err(|why| {
        for path in made {
            let _ = fs::remove_dir(path);
        }
        Error::at(folder, format!("cannot write the results: {why}"))
    })
}

fn write_files(folder: &Path, outputs: &[Output]) -> io::Result<()> {
    if folder.is_file() {
        return Err(io::Error::other("this is a file, and -o takes a folder"));
    }
    fs::create_dir_all(folder)?;
    let mut written = Vec::new();
    for output in outputs {
        let target = folder.join(output.file_name());
        // Its rename would fail only after others had replaced their files.
        if target.is_dir() {
            return Err(io::Error::other(format!("{} is a folder", output.file_name())));
        }
        // tempfile's own files are private to the user; these get the usual permissions.
        let mut file = tempfile::Builder::new().make_in(folder, |path| File::create_new(path))?;
        output.table.write(file.as_file_mut())?;
        file.as_file().sync_all()?;
        written.push((file, target));
    }
    for (file, target) in written {
        file.persist(target)?;
    }
    Ok(())
}
