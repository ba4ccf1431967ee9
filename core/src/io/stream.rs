//! Reads a `.npy` file piece by piece.

use std::io::{Read, Seek, SeekFrom};

use super::{Contents, npy};
use crate::Result;
use crate::error::error;
use crate::memory::zeroed;

/// A C-ordered `.npy` file whose elements are read in runs, so that it need not fit in memory.
#[derive(Debug)]
pub struct NpyReader<R> {
    source: R,
    header: npy::Header,
}

impl<R: Read + Seek> NpyReader<R> {
    /// Reads the header, and checks it against the file's length. Gives `None` for a file of any
    /// other order or format, which only [`read`](super::read) takes.
    pub fn new(mut source: R) -> Result<Option<Self>> {
        let mut head = Vec::new();
        source.rewind().map_err(unreadable)?;
        source.by_ref().take(npy::HEAD as u64).read_to_end(&mut head).map_err(unreadable)?;
        if head.is_empty() || !npy::recognises(&head) {
            return Ok(None);
        }
        let header = npy::Header::new(&head, source.seek(SeekFrom::End(0)).map_err(unreadable)?)?;
        source.seek(SeekFrom::Start(header.len as u64)).map_err(unreadable)?;
        Ok((header.order == npyz::Order::C).then_some(Self { source, header }))
    }

    /// The whole array's shape.
    pub fn shape(&self) -> &[usize] {
        &self.header.shape
    }

    /// The next elements, as many as make an array of this shape.
    pub fn read(&mut self, shape: &[usize]) -> Result<Contents> {
        let mut bytes = zeroed(crate::data::array::element_count(shape)? * self.header.size)?;
        self.source.read_exact(&mut bytes).map_err(unreadable)?;
        self.header.decode(&bytes, shape)
    }
}

fn unreadable(why: std::io::Error) -> crate::Error {
    error!(Input, "{why}")
}
