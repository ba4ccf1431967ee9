//! Kernels on disk: as naga's IR, since parsing takes it a time that grows with the square of a function's
//! length, and as the driver compiled them, if it gives that out.
//!
//! Each kernel has a file, named by a hash of its source and the driver, that begins with a checksum. A file
//! appears by a rename, so processes need no lock. One that cannot be read or written, or is damaged, only costs
//! the time to compile.

use std::borrow::Cow;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;
use std::{env, fs};

use super::device::Gpu;
use crate::Result;
use crate::error::error;

/// Past this, the files that were used longest ago are removed.
const MOST_BYTES: u64 = 256 << 20;

/// A file counts in multiples of this, which bounds their number too.
const LEAST_FILE: u64 = 128 << 10;

const EXTENSION: &str = "manymat-kernel";

pub(super) struct Cache {
    folder: PathBuf,
    driver: u64,
}

fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

impl Cache {
    /// In the folder that `MANYMAT_CACHE` names, or else the user's own. If that is set to nothing there is none.
    pub fn of(device: &wgpu::Device) -> Option<Self> {
        let info = device.adapter_info();
        let folder = env::var_os("MANYMAT_CACHE")
            .map(PathBuf::from)
            .or_else(|| Some(dirs::cache_dir()?.join("manymat")))?;
        let versions = (env!("CARGO_PKG_VERSION"), "naga 31");
        let driver =
            hash((versions, info.backend, info.vendor, info.device, info.driver, info.driver_info));
        (folder != Path::new("")).then_some(Self { folder, driver })
    }

    /// Gives `compile` what is known of a kernel, and keeps what that adds.
    pub fn compile(
        &self,
        gpu: &Gpu,
        source: &str,
        compile: impl FnOnce(
            wgpu::ShaderSource,
            Option<&wgpu::PipelineCache>,
        ) -> Result<wgpu::ComputePipeline>,
    ) -> Result<wgpu::ComputePipeline> {
        let path = self.folder.join(format!("{:016x}.{EXTENSION}", hash((self.driver, source))));
        let stored = read(&path)
            .and_then(|bytes| postcard::from_bytes::<(naga::Module, Vec<u8>)>(&bytes).ok());
        let is_new = stored.is_none();
        let (module, compiled) = match stored.map_or_else(
            || naga::front::wgsl::parse_str(source).map(|module| (module, Vec::new())),
            Ok,
        ) {
            Ok(kernel) => kernel,
            Err(why) => {
                return Err(error!(Device, "the GPU failed: {}", why.emit_to_string(source)));
            }
        };
        let open = |data| {
            let descriptor = wgpu::PipelineCacheDescriptor { label: None, data, fallback: true };
            #[expect(unsafe_code)]
            // SAFETY: the data came from `get_data`, as its checksum shows. wgpu and the driver ignore that of
            // another version.
            gpu.guarded(|device| unsafe { device.create_pipeline_cache(&descriptor) })
        };
        let has_feature = gpu.device().features().contains(wgpu::Features::PIPELINE_CACHE);
        let data = (!compiled.is_empty()).then_some(&compiled[..]);
        let cache = has_feature.then(|| open(data).or_else(|_| open(None))).transpose()?;
        let pipeline =
            compile(wgpu::ShaderSource::Naga(Cow::Owned(module.clone())), cache.as_ref())?;

        let found = gpu.guarded(|_| cache.and_then(|cache| cache.get_data()))?;
        if is_new || found.as_ref().is_some_and(|found| found.len() != compiled.len()) {
            _ = postcard::to_stdvec(&(module, found.unwrap_or_default()))
                .map(|bytes| write(&path, &bytes, MOST_BYTES));
        } else {
            _ = fs::File::options()
                .append(true)
                .open(&path)
                .and_then(|file| file.set_modified(SystemTime::now()));
        }
        Ok(pipeline)
    }
}

fn read(path: &Path) -> Option<Vec<u8>> {
    let bytes = fs::read(path).ok()?;
    let (checksum, data) = bytes.split_first_chunk()?;
    (*checksum == hash(data).to_le_bytes()).then(|| data.into())
}

fn write(path: &Path, data: &[u8], most_bytes: u64) -> io::Result<()> {
    let folder = path.parent().expect("it lies in the cache");
    fs::create_dir_all(folder)?;
    // One that a killed process leaves behind is removed in its turn.
    let mut file = tempfile::Builder::new().suffix(&format!(".{EXTENSION}")).tempfile_in(folder)?;
    file.write_all(&[&hash(data).to_le_bytes(), data].concat())?;
    file.persist(path)?;

    let own = fs::read_dir(folder)?
        .flatten()
        .filter(|entry| entry.path().extension().is_some_and(|own| own == EXTENSION));
    let mut files = Vec::from_iter(own.filter_map(|entry| {
        let metadata = entry.metadata().ok()?;
        Some((metadata.modified().ok()?, metadata.len().next_multiple_of(LEAST_FILE), entry.path()))
    }));
    files.sort();
    let mut total = 0;
    for (_, len, path) in files.iter().rev() {
        total += len;
        if total > most_bytes {
            _ = fs::remove_file(path);
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[test]
    fn a_damaged_file_is_ignored() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("new").join(format!("a.{EXTENSION}"));
        write(&path, b"compiled", MOST_BYTES).unwrap();
        assert_eq!(read(&path).unwrap(), b"compiled");
        let whole = fs::read(&path).unwrap();
        for at in 0..whole.len() {
            let mut changed = whole.clone();
            changed[at] ^= 1;
            for damaged in [&changed, &whole[..at]] {
                fs::write(&path, damaged).unwrap();
                assert_eq!(read(&path), None);
            }
        }
    }

    #[test]
    fn the_oldest_of_its_own_files_make_room() {
        let folder = tempfile::tempdir().unwrap();
        let paths = [0, 1, 2].map(|at| folder.path().join(format!("{at}.{EXTENSION}")));
        let other = folder.path().join("notes.txt");
        fs::write(&other, vec![0; 1 << 20]).unwrap();
        for (age, path) in [10, 20, 0].into_iter().zip(&paths) {
            write(path, b"compiled", 2 * LEAST_FILE).unwrap();
            let file = fs::File::options().append(true).open(path).unwrap();
            file.set_modified(SystemTime::now() - Duration::from_secs(age)).unwrap();
        }
        assert_eq!(paths.map(|path| path.exists()), [true, false, true]);
        assert!(other.exists());
    }
}
